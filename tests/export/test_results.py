"""What the tables hold, from either kind of store."""

from contextlib import closing

import pytest

from tests.export.readers import read_jsonl, read_tsv
from tests.export.stores import Filled, image, link
from webharvest.store import schema
from webharvest.store.codec import to_json
from webharvest.store.plan import Root
from webharvest.store.results.snapshot import Results
from webharvest.template.model import ImageFilter
from webharvest.values.tables import PAGE_URL, Column, Table


@pytest.fixture(params=["sqlite", "postgresql"])
def shared(request):
    return request.getfixturevalue("postgresql") if request.param == "postgresql" else None


def column(out, table, name):
    return [row[name] for row in read_tsv(out / f"{table}.tsv")]


def test_live_pages_come_in_the_order_of_discovery(tmp_path, shared):
    filled = Filled(tmp_path, shared=shared)
    urls = [f"http://a.test/{number}" for number in range(120)]
    for url in urls:
        filled.page(url, links=[link(f"{url}/{'x' * 3000}")])
    filled.page("http://a.test/no-longer-linked", live=False)

    assert filled.export("tsv") == {"pages": 120, "links": 120, "images": 0, "files": 0, "changes": 0, "errors": 0}
    assert column(tmp_path, "pages", "url") == column(tmp_path, "links", "page_url") == urls


def test_records_get_the_paths_of_their_files_and_come_once(tmp_path, shared):
    columns = (Column("a", "file"), Column("a_url", "url"), Column("b", "file", True), Column("b_url", "url", True))
    filled = Filled(tmp_path, Table("notices", (PAGE_URL, *columns)), shared=shared)
    record = {"a_url": "http://a.test/a.pdf#page=2", "b_url": ["http://a.test/lost.pdf", "http://a.test/a.pdf"]}
    filled.records("notices", [record])
    filled.records("notices", [record], url="http://a.test/again")
    filled.file("http://a.test/a.pdf", "files/a.pdf")
    filled.file("http://a.test/a.pdf", "files/twin.pdf", identity="as a page")
    filled.export("jsonl")

    paths = {"a": "files/a.pdf", "b": [None, "files/a.pdf"]}
    assert read_jsonl(tmp_path / "notices.jsonl") == [{"page_url": "http://a.test/", **record, **paths}]
    assert [file["path"] for file in read_jsonl(tmp_path / "files.jsonl")] == ["files/a.pdf"]


@pytest.mark.parametrize(("length", "count", "largest"), [(10, 1500, 500), (100_000, 80, 16)])
def test_long_records_are_read_in_smaller_batches(tmp_path, shared, length, count, largest):
    table = Table("articles", (PAGE_URL, Column("text")))
    filled = Filled(tmp_path, table, shared=shared)
    texts = [str(number).ljust(length, "x") for number in range(count)]
    filled.records("articles", [{"text": text} for text in texts])
    with closing(filled.store), filled.store.read() as connection:
        batches = [batch.fields for batch in Results(connection).records(table)]

    assert [record["text"] for batch in batches for record in batch] == texts
    assert max(map(len, batches)) == largest


def test_errors_hold_failed_visits_and_the_problems_of_others(tmp_path, shared):
    filled = Filled(tmp_path, shared=shared)
    filled.visit("http://a.test/gone", source="http://a.test/", error="HTTP 404")
    filled.page("http://a.test/", problems=to_json([["http://[x]/", "http://a.test/", "not a URL"]]))
    filled.visit("http://a.test/old", error="HTTP 500", live=False)
    filled.export("jsonl")

    assert [list(row.values()) for row in read_tsv(tmp_path / "errors.tsv")] == [
        ["http://a.test/gone", "http://a.test/", "HTTP 404"],
        ["http://[x]/", "http://a.test/", "not a URL"],
    ]


def test_small_and_repeated_images_are_left_out(tmp_path, shared):
    filled = Filled(tmp_path, shared=shared, image_filter=ImageFilter(min_width=100, min_height=50, max_pages=2))
    for number in range(3):
        names = ["banner", f"logo?v={number}", *[["narrow", "flat", "twice"], ["twice", "twice"], ["unsized"]][number]]
        filled.page(f"http://a.test/{number}", images=[image(f"http://a.test/{name}", name) for name in names])
        filled.file(f"http://a.test/logo?v={number}", "files/logo.png", 300, 300)
    for name, size in {"narrow": (99, 50), "flat": (100, 49), "twice": (100, 50)}.items():
        filled.file(f"http://a.test/{name}", f"files/{name}.png", *size)
    filled.export("tsv")

    assert column(tmp_path, "images", "alt") == ["twice", "twice", "twice", "unsized"]


def test_wishes_have_a_table_only_once_there_are_some(tmp_path):
    filled = Filled(tmp_path)
    filled.export("tsv")
    assert not (tmp_path / "wishes.tsv").exists()

    filled.records("wishes", [{"wish": "noimageai"}])
    filled.export("tsv")
    assert column(tmp_path, "wishes", "wish") == ["noimageai"]

    filled.execute(schema.item_rows.delete())
    filled.export("tsv")
    assert column(tmp_path, "wishes", "wish") == []


def indexed(out):
    return {str(path.relative_to(out)): path.read_text() for path in out.rglob("*.image_and_text") if path.is_file()}


def test_image_and_text_has_a_line_for_each_relative_src(tmp_path):
    filled = Filled(tmp_path, roots=(Root("file:///home/data/", "../data/"),))
    sources = ["images/prev.png", "http://a.test/a.png", "//a.test/a.png", "data:image/gif,", "/top.png", ""]
    filled.page("file:///home/data/a.html", images=[image("u", "戻 る\u3000", src=src) for src in sources])
    filled.page("file:///home/data/%E6%9C%AC/b.c.html", images=[image("u", "", "上\n下", src=" ../my%20\ti.png")])
    filled.page("file:///home/data/empty.html")
    filled.export("image_and_text")

    assert indexed(tmp_path) == {
        "a.image_and_text": "../data/images/prev.png\t戻る\tNONE\n",
        "本/b.c.image_and_text": "../data/本/../my%20i.png\tNONE\t上下\n",
        "empty.image_and_text": "",
    }


def test_image_and_text_gives_each_page_its_own_file_inside_the_folder(tmp_path):
    filled = Filled(tmp_path / "out", roots=(Root("file:///one/", "one"), Root("file:///two/", "two")))
    urls = [f"file:///{path}" for path in ("one/a.html", "one/a.htm", "two/a.html", "two/a.htm", "three/a.html")]
    paths = [
        "",
        "index.html",
        "?p=1",
        "?p=2",
        "..%2F..%2F..%2Fx",
        "%00",
        "index.image_and_text/b",
        "長" * 300,
        "d/" * 900,
    ]
    urls += [f"http://a.test/{path}" for path in paths]
    for url in urls:
        filled.page(url, images=[image("u", url, src="/i.png" if "a.test" in url else "i.png")])
    filled.export("image_and_text")
    first = indexed(tmp_path / "out")
    filled.export("image_and_text")

    assert sorted(line.split("\t")[1] for line in first.values()) == sorted(urls)
    assert first["a.test/index.image_and_text"] == "http://a.test/i.png\thttp://a.test/\tNONE\n"
    assert indexed(tmp_path / "out") == first
