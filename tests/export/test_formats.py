import re
import sys
from datetime import date, datetime
from decimal import Decimal
from xml.etree import ElementTree

import duckdb
import openpyxl
import pandas
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from tests.export.readers import READERS, read_csv, read_json, read_jsonl, read_parquet, read_tsv, read_xlsx, read_xml
from tests.export.stores import NOW, Filled, image, link
from webharvest.errors import ArgumentError, ExportError
from webharvest.export import xlsx
from webharvest.export.json_files import JsonWriter
from webharvest.export.outputs import check_outputs
from webharvest.store import schema
from webharvest.values.tables import PAGE_URL, Column, Table

NOTES = Table("notes", (PAGE_URL, Column("text")))
AWKWARD = [
    *(
        '"桜',
        "a\tb",
        "上\n下",
        "a\rb",
        "a\r\nb",
        "=1+1",
        " =1+1",
        "\t=1",
        "＝1+1",
        "-1+1",
        "@SUM(A1)",
        "{=1+1}",
        "a;=1",
    ),
    *("", " ", "\0", "\ufeff", "\uffff", "①髙🌸", "_x0041_", "<r><t>a</t></r>", "]]>&amp;", "http://a.test/", "007"),
    *(',"links":[', '],"images":[', "\\", "\u2028"),
]
texts = st.lists(st.text() | st.text("=+-@ \t\r\n\",;'<>&a1"), min_size=1, max_size=20)


def expected(name, text):
    if name == "xml":
        return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "", text)
    return text


@pytest.mark.parametrize("name", READERS)
@settings(max_examples=20)
@example(values=AWKWARD)
@given(values=texts)
def test_any_text_reads_back(tmp_path_factory, name, values):
    filled = Filled(tmp_path_factory.mktemp("out"), NOTES)
    filled.records("notes", [{"text": value} for value in values])
    filled.export(name)

    cells = [row["text"] for row in READERS[name](filled.out / f"notes.{name}")]
    for cell, value in zip(cells, values, strict=True):
        if name == "csv":
            assert not cell.lstrip().startswith(tuple("=+-@＝")) or re.fullmatch(r"-[0-9.]+", cell)
            assert cell == value or (cell == f"'{value}" and not value[0].isalnum())
        else:
            assert cell == expected(name, value)


def test_links_and_images_nest_in_their_page(tmp_path):
    filled = Filled(tmp_path)
    links = [link("http://a.test/b", text) for text in AWKWARD]
    filled.page("http://a.test/", ',"links":[', links, [image("http://a.test/i.png#top", '],"images":[', src="i.png")])
    filled.file("http://a.test/i.png", "files/i.png")
    filled.export("json", "jsonl", "xml")

    picture = {"url": "http://a.test/i.png#top", "alt": '],"images":[', "parent_text": "", "caption": '],"images":['}
    page = {"url": "http://a.test/", "status": 200, "title": ',"links":[', "fetched_at": NOW, "links": links}
    assert read_json(tmp_path / "pages.json") == [page | {"images": [picture | {"path": "files/i.png"}]}]
    assert read_jsonl(tmp_path / "pages.jsonl") == read_json(tmp_path / "pages.json")
    pages = ElementTree.parse(tmp_path / "pages.xml")
    assert len(pages.findall("page/links/link")) == len(links)
    assert pages.findtext("page/images/image/path") == "files/i.png"
    assert sorted(path.name for path in tmp_path.glob("*.tsv")) == ["changes.tsv", "errors.tsv"]


TYPED = Table(
    "books",
    (
        PAGE_URL,
        Column("stock", "int"),
        Column("price", "decimal"),
        Column("on", "date"),
        Column("at", "datetime"),
        Column("sold", "bool"),
        Column("tags", many=True),
    ),
)
BOOK = {
    "stock": -3,
    "price": Decimal("1299.50"),
    "on": date(2026, 3, 5),
    "at": datetime(2026, 3, 5, 9, 30),
    "sold": False,
    "tags": ["猫", "a,b"],
}


def test_values_keep_their_types(tmp_path):
    filled = Filled(tmp_path, TYPED)
    filled.records("books", [BOOK, {}])
    filled.export("tsv", "csv", "xlsx", "parquet")

    cells = ["http://a.test/", "-3", "1299.50", "2026-03-05", "2026-03-05T09:30:00", "false", '["猫","a,b"]']
    for rows in (read_tsv(tmp_path / "books.tsv"), read_csv(tmp_path / "books.csv")):
        assert [list(row.values()) for row in rows] == [cells, ["http://a.test/", *[""] * 6]]
    page = {"page_url": "http://a.test/"}
    assert read_parquet(tmp_path / "books.parquet") == [page | BOOK, page | dict.fromkeys(BOOK)]
    in_excel = {"price": 1299.5, "on": datetime(2026, 3, 5), "tags": '["猫","a,b"]'}
    assert read_xlsx(tmp_path / "books.xlsx")[0] == page | BOOK | in_excel


def test_a_value_that_its_type_cannot_hold_is_kept_as_text(tmp_path):
    filled = Filled(tmp_path, TYPED)
    odd = {"stock": "many", "price": Decimal("1e30"), "at": "2026-03-05T09:30:00+09:00", "tags": "one"}
    filled.records("books", [BOOK, odd])
    filled.export("parquet")

    rows = read_parquet(tmp_path / "books.parquet")
    assert [[row[name] for name in odd] for row in rows] == [
        ["-3", "1299.50", "2026-03-05T09:30:00", '["猫","a,b"]'],
        ["many", "1" + "0" * 30, "2026-03-05T09:30:00+09:00", '"one"'],
    ]


def test_fields_that_python_code_adds_get_columns_and_types(tmp_path):
    filled = Filled(tmp_path)
    fields = {"score": 0.5, "2 words": "a", "題名": {"a": [1]}}
    filled.insert(schema.extra_fields, *({"kind": "reviews", "name": name} for name in fields))
    filled.records("reviews", [fields, {"score": 2}])
    filled.export("parquet", "xml")

    assert list(map(str, parquet.read_schema(tmp_path / "reviews.parquet").types)) == ["double", "string", "string"]
    assert list(read_xml(tmp_path / "reviews.xml")[0]) == ["score", "_x0032__x0020_words", "題名"]


def test_excel_gets_as_text_what_it_would_round(tmp_path):
    filled = Filled(tmp_path, TYPED)
    filled.records("books", [{"stock": 110101199003071234, "on": date(1868, 1, 25), "at": NOW}])
    filled.export("xlsx")

    (row,) = read_xlsx(tmp_path / "books.xlsx")
    assert (row["stock"], row["on"], row["at"]) == ("110101199003071234", "1868-01-25", NOW)


def test_a_workbook_goes_on_in_further_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "SHEET_ROWS", 3)
    filled = Filled(tmp_path, NOTES)
    filled.records("notes", [{"text": letter} for letter in "abcde"])
    filled.export("xlsx")

    assert openpyxl.load_workbook(tmp_path / "notes.xlsx").sheetnames == ["notes", "notes 2", "notes 3"]
    assert [row["text"] for row in read_xlsx(tmp_path / "notes.xlsx")] == list("abcde")


def test_a_cell_past_excels_length_says_so(tmp_path, caplog):
    filled = Filled(tmp_path, NOTES)
    filled.records("notes", [{"text": "あ" * 32_767}, {"text": "🌸" * 20_000}])
    filled.export("xlsx")

    whole, cut = (row["text"] for row in read_xlsx(tmp_path / "notes.xlsx"))
    assert whole == "あ" * 32_767
    assert cut.startswith("🌸" * 16_000) and cut.endswith("all 20,000 characters]")
    assert len(cut.encode("utf-16-le")) <= 2 * 32_767
    assert "notes.xlsx: cells cut" in caplog.text


@pytest.mark.parametrize("plain_rows", [3, 25_000])
def test_pandas_and_duckdb_read_the_tsv(tmp_path, plain_rows):
    alts = ["桜"] * plain_rows + ['"桜', "a\tb", "上\n下", "=1+1", "it's, \\"]
    filled = Filled(tmp_path)
    filled.page("http://a.test/", images=[image("http://a.test/i.png", alt) for alt in alts])
    filled.export("tsv")

    assert {row["page_url"] for row in read_tsv(tmp_path / "images.tsv")} == {"http://a.test/"}
    assert list(pandas.read_csv(tmp_path / "images.tsv", sep="\t").alt) == alts
    assert [alt for (alt,) in duckdb.sql(f"SELECT alt FROM '{tmp_path}/images.tsv'").fetchall()] == alts


def test_a_failed_export_leaves_the_earlier_files(tmp_path, monkeypatch):
    def full_disk(self):
        raise OSError(28, "No space left on device")

    filled = Filled(tmp_path)
    filled.page("http://a.test/1")
    filled.export("tsv", "json")
    before = {path: path.read_bytes() for path in tmp_path.glob("pages.*")}
    filled.page("http://a.test/2")
    monkeypatch.setattr(JsonWriter, "finish", full_disk)

    with pytest.raises(ExportError, match="No space left on device"):
        filled.export("tsv", "json")
    assert {path: path.read_bytes() for path in tmp_path.rglob("pages.*")} == before


def test_what_a_killed_export_left_is_cleared(tmp_path):
    (tmp_path / ".staging").mkdir()
    (tmp_path / ".staging/half.tsv").write_text("url")
    Filled(tmp_path).export("tsv")
    assert not list(tmp_path.rglob("half.tsv"))


def test_outputs_are_checked(tmp_path):
    with pytest.raises(ArgumentError, match='unknown format "parqet"; did you mean "parquet"'):
        check_outputs(tmp_path, ["parqet"], None, tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(ExportError, match=r"cannot write .*file/out: Not a directory"):
        check_outputs(tmp_path / "file/out", ["tsv"], None, tmp_path)


@pytest.mark.parametrize(
    ("module", "name", "db", "package"),
    [
        ("pyarrow", "parquet", None, "pyarrow"),
        ("psycopg", "tsv", "postgresql://127.0.0.1/a", '"psycopg[binary]"'),
        ("pymysql", "tsv", "mariadb://127.0.0.1/a", "pymysql"),
    ],
)
def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch, module, name, db, package):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ArgumentError, match=re.escape(f"pip install {package}")):
        check_outputs(tmp_path, [name], db, tmp_path)
