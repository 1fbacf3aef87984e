"""What is written, where, and what is left alone."""

import codecs

import pytest

from tests.ui.workbench.bookshop import stock
from tests.ui.workbench.driver import RefusalError

WRITTEN = """<?xml version="1.0" encoding="{}"?>
<!-- 书店的新书 -->
<template>
\t<page name='list'>   <!-- the first page -->
\t\t<record name="books" css="li.book" key="title">
\t\t\t<field name = "title"
\t\t\t       css="h2"/>
\t\t</record>
\t</page>
</template>
"""


@pytest.fixture
def shop(client, site):
    client.open(stock(site), WRITTEN.format("UTF-8"))
    client.subject["name"] = "shop"
    return client


def save(client, **order):
    disk = client.call("save", sample=True, **order)["disk"]
    client.subject |= {"text": disk["text"], "version": disk["version"]}


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(("declared", "codec"), [("UTF-8", "utf-8"), ("UTF-8", "utf-8-sig"), ("GBK", "gbk")])
def test_comments_layout_and_line_ends_stay(start, project, site, declared, codec):
    path = project.template("shop", WRITTEN.format(declared).replace("\n", "\r\n").encode(codec))
    path.chmod(0o600)
    client = start("shop")
    client.subject = client.call("start")["disk"]
    client.open(stock(site))
    client.edit("field", "1,540円")
    client.call("save")
    added = WRITTEN.format("UTF-8").replace(
        "\t\t</record>", '\t\t\t<field name="price" css="span.price" type="price"/>\n\t\t</record>'
    )
    assert path.read_bytes() == codecs.BOM_UTF8 * (codec == "utf-8-sig") + added.replace("\n", "\r\n").encode()
    assert path.stat().st_mode & 0o777 == 0o600
    assert files_in(project.home) == ["templates/shop.xml"]


@pytest.mark.parametrize(
    "name", ["../x", "/tmp/x", "a/b", "a\\b", "..", ".x", "", "x\n", "x\0", "nul", "C:x", "x" * 61]
)
def test_a_name_that_is_no_plain_file_name_is_refused(shop, project, name):
    with pytest.raises(RefusalError, match="cannot name a template"):
        save(shop, name=name)
    assert files_in(project.home) == []


@pytest.mark.parametrize(("link", "target"), [("shop.xml", "outside/x.xml"), ("samples", "outside")])
def test_nothing_is_written_through_a_symbolic_link(shop, project, link, target):
    for folder in ("templates", "outside"):
        (project.home / folder).mkdir()
    (project.home / "templates" / link).symlink_to(project.home / target)
    with pytest.raises(RefusalError, match="symbolic link"):
        save(shop)
    assert files_in(project.home / "outside") == []


def test_a_file_of_another_version_is_left_alone(shop, project):
    path = project.template("shop", "<template/>")
    answer = shop.call("save", sample=True)
    assert answer["conflict"] == "templates/shop.xml already exists."
    assert files_in(project.home) == ["templates/shop.xml"]
    save(shop, version=answer["disk"]["version"])
    path.write_text("<template></template>")
    assert "has changed on disk" in shop.call("save")["conflict"]
    assert path.read_text() == "<template></template>"


def test_saving_again_adds_to_the_example_and_changes_no_expectation_unasked(shop, project):
    save(shop)
    shop.edit("field", "1,540円")
    save(shop)
    assert (shop.text.count("<example"), shop.text.count("<expect"), len(files_in(project.home))) == (1, 3, 2)
    shop.edit("retype", rule="record:books/price", value="text")
    save(shop)
    [failure] = shop.call("examples")["failures"]
    assert ">1540</expect>" in shop.text.splitlines()[failure["line"] - 1]
    shop.edit("accept")
    assert ">1,540円</expect>" in shop.text
    assert shop.call("examples") == {"count": 1, "failures": []}


def test_the_key_and_the_examples_follow_a_renamed_or_removed_field(shop):
    shop.edit("field", "1,540円")
    save(shop)
    shop.edit("rename", rule="record:books/title", value="書名")
    shop.edit("rename", rule="record:books", value="本")
    assert 'key="書名"' in shop.text
    assert '<expect record="本" field="書名" row="1">' in shop.text
    with pytest.raises(RefusalError, match="is not valid"):
        shop.edit("rename", rule="record:本/price", value='1"<')
    shop.edit("remove", rule="record:本/書名")
    assert "書名" not in shop.text
    assert shop.call("examples") == {"count": 1, "failures": []}


def test_a_template_with_a_mistake_is_saved_as_it_is(shop, project):
    save(shop, text="<template><page>")
    assert (project.home / "templates/shop.xml").read_text() == "<template><page>"


def test_a_file_that_could_not_be_decoded_is_not_saved_over(start, project):
    content = "<template><!-- 书店的新书 --></template>".encode("gbk")
    path = project.template("shop", content)
    client = start("shop")
    with pytest.raises(RefusalError, match="convert the file to UTF-8"):
        client.call("save", **client.call("start")["disk"])
    assert path.read_bytes() == content
