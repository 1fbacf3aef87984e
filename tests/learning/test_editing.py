"""Edits keep everything else in a template as its user wrote it."""

import pytest

from tests.learning.lessons import LIBRARY
from webharvest.errors import HarvestError
from webharvest.learning import editing
from webharvest.learning.editing import Where
from webharvest.learning.markup import NewElement

TEXT = """<template>
\t<!-- <record name="books"> in a comment -->
\t<page name="list">
\t\t<record name='books'   css="li">
\t\t\t<field name="title" css="a > b"/> <!-- bold since May -->
\t\t\t<field name="code"><regex><![CDATA[<i>(.*?)</i>]]></regex></field>

\t\t\t<!-- one for each edition -->
\t\t\t<record name="editions" css="p"><field name="year"/></record>
\t\t</record>
\t</page>
</template>
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_field_is_added_after_the_others_with_their_indent(newline):
    added = editing.add_field(TEXT.replace("\n", newline), "books", "price", {"css": ".p"}, fallbacks=[{"css": "em"}])
    lines = '\t\t\t<field name="price" css=".p">\n\t\t\t\t<or css="em"/>\n\t\t\t</field>\n'
    assert added == TEXT.replace("</field>\n", "</field>\n" + lines).replace("\n", newline)


def test_only_the_named_attributes_change():
    changed = editing.set_attributes(TEXT, Where("record", "books"), {"css": "ol > li", "key": "title"})
    assert changed == TEXT.replace('css="li"', 'css="ol > li" key="title"')


def test_a_preferred_locator_keeps_the_old_one_as_a_fallback():
    text = editing.prefer_locator(TEXT, Where("field", "code"), {"css": "i"})
    code = LIBRARY.parse(text).pages["list"].records[0].fields[1]
    assert [locator.written for locator in code.locators] == ['css="i"', 'regex="<i>(.*?)</i>"']


def test_any_text_survives_being_written():
    value = "a<b & \"c\" 'd' ]]>\xa0e"
    text = editing.add_field("<template/>", "rows", "x", {"css": "p", "default": value})
    example = NewElement("example", {"file": "1.html"}, (NewElement("expect", {"field": "x"}, text=value),))
    template = LIBRARY.parse(editing.insert(text, editing.ROOT, example))
    assert template.pages["page"].records[0].fields[0].default == value
    assert [each.text for example in template.examples for each in example.expectations] == [value]


def test_broken_xml_is_not_edited():
    with pytest.raises(HarvestError, match="line 3: </template> has no partner"):
        editing.add_seed("<template>\n<page>\n</template>", "https://site.example/")
