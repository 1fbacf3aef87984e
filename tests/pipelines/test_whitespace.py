TEMPLATE = """<template><page name="p"><record name="rows" css="li" key="name">
  <field name="name" css="b"/><field name="kept" css="b" whitespace="keep"/><field name="markup" css="b" type="html"/>
</record></page></template>"""


def test_the_pipeline_is_what_strips_the_white_space_of_records(project, site):
    project.template("rows", TEMPLATE)
    site["/"] = "<title> a  b</title><li><b> c   d </b>"
    off = {"ITEM_PIPELINES": {"webharvest.pipelines.whitespace.WhitespacePipeline": None}}
    for settings, title, name in (({}, "a b", "c d"), (off, " a  b", " c   d ")):
        project.crawl("rows", seeds=site.url(), settings=settings)
        [row] = project.rows("rows")
        assert (project.column("pages", "title"), row["name"], row["kept"]) == ([title], name, " c   d ")
        assert "c   d" in row["markup"]
