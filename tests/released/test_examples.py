"""The templates and the Python that the manual of release 0.1.0 printed."""

import re
from pathlib import Path

import pandas

from tests.support.applying import document_of, rows
from tests.support.project import ROOT
from tests.support.site import Reply
from webharvest.extraction.extract import extract
from webharvest.template.library import Library

BLOCKS = re.findall(r"```\w+\n(.*?)```", Path(__file__).with_name("examples_0_1_0.md").read_text("utf-8"), re.S)


def printed(word):
    return next(text for text in reversed(BLOCKS) if word in text)


def test_every_template_validates(project):
    project.write("templates/samples/notices/1.html", (ROOT / "examples/notices/art/1.html").read_bytes())
    texts = [text if "<template" in text else f"<template>{text}</template>" for text in BLOCKS if text[0] == "<"]
    names = [project.template(f"t{number}", text).stem for number, text in enumerate(texts)]
    assert project.scrapy("validate", *names).count(": ok") == len(names) == 15


def test_the_records_example(tmp_path):
    template = Library(tmp_path).parse(printed("<like><![CDATA[<li>"))
    html = '<li><a href="/1">A</a> new <b>$5</b></li><section><h2>S</h2><i class="tag">t</i></section>'
    found = extract(document_of(html), template, template.pages["list"], whitespace="collapse")
    assert rows(found) == [("http://site.test/1", "A", 5), ("S",), ("t", "S")]


def test_the_pipeline_the_subclass_and_the_data_frame(project, site, monkeypatch):
    site["/"] = '<h1>tea</h1><img src="a.png" alt="leaf"><img src="b.png"><p data-api="/api">'
    site["/api"] = Reply('{"tokyo": 1, "osaka": 2}', headers={"Content-Type": "application/json"})
    project.write("mine.py", printed("class Shop") + printed("OnlyDescribedImages"))
    project.out = project.home / "harvest/pictures"
    settings = {"SPIDER_MODULES": "mine", "ITEM_PIPELINES": {"mine.OnlyDescribedImages": 300}}
    project.crawl("shop", seeds=site.url(), branch="osaka", files="none", settings=settings)
    assert [(row["name"], row["yen"]) for row in project.rows("price")] == [("tea", "2")]
    monkeypatch.chdir(project.home)
    exec(printed("read_csv"), names := {"pandas": pandas})
    assert list(names["images"]["alt"]) == ["leaf"]


def test_the_subclass_that_adds_a_column(project):
    project.write("mine.py", printed("CountedNotices"))
    project.crawl("counted", settings={"SPIDER_MODULES": "mine"})
    assert project.column("notices", "paragraphs") == ["1"] * 3
