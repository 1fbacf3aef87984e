"""Which changes an <alert> matches, and which rules are refused."""

import re

import pytest

from tests.support.project import ROOT
from webharvest.alerts.matching import matches
from webharvest.errors import TemplateError
from webharvest.store.results.record_changes import RecordChange
from webharvest.template.library import Library


def rule(attributes):
    return Library(ROOT).parse(f'<template extends="product"><alert {attributes}/></template>').alerts[0]


def changed(field, old, new):
    return RecordChange("changed", "products", "k", {"name": "Ｔea Kettle 鉄瓶", field: new}, {field: (old, new)})


def added(**fields):
    return RecordChange("added", "products", "k", {"page_url": "https://shop.example/sale", **fields}, {})


@pytest.mark.parametrize(
    ("attributes", "change", "expected"),
    [
        ('field="price" falls="10%"', changed("price", "100", "90"), True),
        ('field="price" falls="10%"', changed("price", "100", "90.01"), False),
        ('field="price" falls="0"', changed("price", "100", "99.99"), True),
        ('field="price" falls="0"', changed("price", "100", "100.0"), False),
        ('field="price" falls="0"', changed("price", "100", ""), False),
        ('field="price" falls="0"', changed("list_price", "100", "50"), False),
        ('field="price" falls="0"', added(price="1"), False),
        ('field="price" rises="5"', changed("price", "100", "105"), True),
        ('field="price" rises="5"', changed("price", "105", "100"), False),
        ('field="price" below="50"', changed("price", "50", "49"), True),
        ('field="price" below="50"', changed("price", "49", "48"), False),
        ('field="price" below="50"', added(price="49"), True),
        ('field="price" above="50"', changed("price", "", "51"), True),
        ('field="price" falls="0" words="鉄瓶"', changed("price", "2", "1"), True),
        ('field="price" falls="0" words="pot"', changed("price", "2", "1"), False),
        ('field="availability" becomes="instock"', changed("availability", "OutOfStock", "InStock"), True),
        ('field="availability" becomes="InStock"', added(availability="InStock"), False),
        ("words=\"pot、'tea kettle'\"", changed("price", "1", "2"), True),
        ('words="sale"', added(name="Pot"), False),
        ('on="added"', changed("price", "1", "2"), False),
        ('record="variants"', added(name="Pot"), False),
    ],
)
def test_what_a_rule_matches(attributes, change, expected):
    assert matches(rule(attributes), change) is expected


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ('field="prize" falls="0"', 'did you mean "price"'),
        ('falls="1"', "needs a field"),
        ('field="name" below="1"', "not one number"),
        ('field="price" below="1,000"', "no plain number"),
        ('field="price" below="10%"', "no plain number"),
        ('on="failure" words="a"', "of their own"),
        ('silent="7"', "has no unit"),
        ('on="add"', 'did you mean "added"'),
        ('to="mailto://me:secret@example.org"', "environment variable"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(attributes, message):
    with pytest.raises(TemplateError, match=message):
        rule(attributes)


def test_the_manuals_templates_are_valid():
    texts = re.findall(r"```xml\n(.*?)```", (ROOT / "docs/alerts.md").read_text(encoding="utf-8"), re.S)
    assert [len(Library(ROOT).parse(text).alerts) for text in texts] == [3, 3]
