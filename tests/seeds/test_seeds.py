import csv
import io
import os
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from webharvest.errors import ArgumentError
from webharvest.seeds import read_list, read_seeds, seeds_from
from webharvest.web.urls import file_url, path_of

A, B = "https://a.example.org/1", "https://b.example.org/2"
NOWHERE = Path("/no/such/folder")


def listed(content, name="list.txt"):
    return read_list(content.encode() if isinstance(content, str) else content, name, NOWHERE)


@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
@pytest.mark.parametrize(
    "content",
    [
        f"\ufeff{A}\r\n\r\n{B}\r\n{A}\r\n",
        f"{A}\r{B}",
        f"# news, mostly\n  {A}#top  # first\n\u3000{B}\u200b\n#{B}/old",
        f"\"{A}\"\n'{B}'",
        f"<{A}>\n“{B}”",
        f"My sites\n\nURL\n{A}\n{B}",
        "HTTPS://A.EXAMPLE.ORG/1\nb.example.org/2",
        f"{A} {B}",
        f"{A},{B}",
        f"{A},\n{B},\n",
        f"1. {A} City hall\n- {B}",
        f"url,name\n{A},one\n{B}",
        f"Sites of 2026,,\n,,\nno,name,link\n1,one,{A}\n,,\n2,two,{B}\n",
        f'name;url\n"a;b";{A}\nc, d;{B}',
        f"sep=;\nname;url\none;{A}\ntwo;{B}",
        f"{A}\tone\n{B}\ttwo",
        f"one,{A}\ntwo,{B}",
        f"{A},市役所\n{B},県庁",
        f"| name | url |\n|---|---|\n| one | {A} |\n| two | {B} |",
        f'url,note\n{A},"two\nlines"\n{B},x',
        f'url,note\n{A},"stray\n{B},x',
        f'url,note\n{A},5" disk\n{B},3" disk',
        f"logo,URL\n{B}/logo.png,{A}\n{A}/logo.png,{B}",
        f"mail,site\nme@example.org,a.example.org/1\nyou@example.org,{B}",
        f"name,url\none,{A}\nname,url\nSmith, Jones,{B}",
        f"名前\tURL\r\n市\t{A}\r\n県\t{B}\r\n".encode("utf-16"),
        f"名称,网址\n市政府通知公告,{A}\n省政府,{B}".encode("gbk"),
        f"名前,リンク\n予定表,{A}\nソフト,{B}".encode("cp932"),
    ],
)
def test_a_list_as_people_save_it_gives_the_clean_result(content, name):
    seeds = listed(content, name)
    assert (seeds.urls, seeds.problems) == ((A, B), ())


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("{0}\n{1}", "list.txt"),
        ("url\n{0}\n{1}", "list.csv"),
        ('"{0}"\n"{1}"', "list.csv"),
        ('url,n\n"{0}",1\n"{1}",2', "list.csv"),
        ("n,url\n1,{0}\n2,{1}", "list.csv"),
        ("{0}\t1\n{1}\t2", "list.tsv"),
    ],
)
def test_separators_inside_urls_stay_there(content, name):
    expected = (f"{A}/@35.6,139.7,12z", f"{B};id=1?a=x,{A}")
    assert listed(content.format(*expected), name).urls == expected


@given(
    st.lists(st.text('ab ,;"\n\t市', max_size=8), min_size=2, max_size=2),
    st.sampled_from(",;\t"),
    st.booleans(),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_stands_in_the_other_columns_is_ignored(notes, separator, url_first, quoting):
    rows = [["url", "note"], [A, notes[0]], [B, notes[1]]]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(row if url_first else row[::-1] for row in rows)
    seeds = listed(text.getvalue(), "list.csv")
    assert (seeds.urls, seeds.problems) == ((A, B), ())


@pytest.mark.parametrize(
    ("value", "url"),
    [
        ("example.org/x", "https://example.org/x"),
        ("example.co.za", "https://example.co.za/"),
        ("127.0.0.1:8000/x", "https://127.0.0.1:8000/x"),
        ("localhost:8000", "https://localhost:8000/"),
        ("日本語.jp/桜", "https://xn--wgv71a119e.jp/%E6%A1%9C"),
        ("http://例子.中国", "http://xn--fsqu00a.xn--fiqs8s/"),
    ],
)
def test_bare_and_international_urls(value, url, tmp_path):
    assert read_seeds(value, tmp_path).urls == (url,)


def test_a_url_with_a_space_in_its_file_name_stays_whole():
    assert listed(f"{A}/annual report.pdf").urls == (f"{A}/annual%20report.pdf",)


def test_bad_lines_are_reported_by_number_and_the_rest_are_kept():
    seeds = listed(f"htp://a.test/\n{A}\n\nhttp://[name]/\nnot a seed\nhttp://me:se#cret@a.test/\n{B}")
    assert seeds.urls == (A, B)
    assert [problem.reason.split(": ")[0] for problem in seeds.problems] == [f"list.txt:{n}" for n in (1, 4, 5, 6)]
    assert seeds.problems[-1].url == "http://me:***@a.test/"
    assert "cret" not in repr(seeds)


def test_a_row_without_a_url_is_reported_by_its_first_line():
    (problem,) = listed(f'name,url\n"two\nlines",{A}\nclosed,\n', "list.csv").problems
    assert problem.reason.startswith("list.csv:4: ")


@pytest.mark.parametrize("mark", ["/", "\\", "~", "-"])
def test_a_mark_for_none_in_the_url_column_is_not_a_folder(mark):
    seeds = listed(f"name,url\none,{A}\ntwo,{mark}", "list.csv")
    assert (seeds.urls, seeds.folders, len(seeds.problems)) == ((A,), {}, 1)


def test_credentials_are_kept_apart_by_origin(tmp_path):
    seeds = read_seeds("http://me:p%40ss@a.test:81/x http://a.test/y", tmp_path)
    assert seeds.urls == ("http://a.test:81/x", "http://a.test/y")
    assert seeds.credentials == {"http://a.test:81": ("me", "p@ss")}


@pytest.mark.parametrize("argument", ["list.txt", "urls.csv", "data/a.html", "../data", "pages.zip", "1.5", "x" * 5000])
def test_a_mistyped_path_is_not_taken_for_a_site(argument, tmp_path):
    with pytest.raises(ArgumentError, match="no such file"):
        read_seeds(argument, tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04rest", "no readable XLSX workbook; save the list as CSV"),
        (b"\x00\x01\x02", "not text"),
        (b"", "has no seeds"),
        (b"url\n# later\n", "has no seeds"),
        (b"ftp://a.test/\nftp://b.test/", r"list:1: .* http:// or https:// \(and 1 more"),
    ],
)
def test_a_list_with_nothing_usable_names_the_cause(content, message, tmp_path):
    (tmp_path / "list").write_bytes(content)
    with pytest.raises(ArgumentError, match=message):
        read_seeds("list", tmp_path)


@pytest.fixture
def saved(tmp_path):
    for name in (
        "my data/b.html",
        "my data/a.HTM",
        "my data/sub/c.html",
        "my data/._a.html",
        "my data/a.png",
        "x.html",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("<p>")
    (tmp_path / "home").mkdir()
    return tmp_path


def names(seeds, root):
    return [path_of(url).relative_to(root).as_posix() for url in seeds.urls]


def test_a_folder_gives_its_pages_in_order(saved):
    seeds = read_seeds("../my data/", saved / "home")
    assert names(seeds, saved) == ["my data/a.HTM", "my data/b.html", "my data/sub/c.html"]
    assert seeds.folders == {file_url(saved / "my data") + "/": "../my data"}


@pytest.mark.parametrize(("argument", "written"), [("my data/b.html", "my data"), ("x.html", ".")])
def test_a_saved_page_gives_its_folder_as_written(saved, argument, written):
    seeds = read_seeds(argument, saved)
    assert (names(seeds, saved), list(seeds.folders.values())) == ([argument], [written])


def test_links_out_of_a_folder_are_not_followed(saved):
    (saved / "my data/sub/out.html").symlink_to(saved / "x.html")
    (saved / "my data/sub/up").symlink_to(saved)
    seeds = read_seeds("my data/sub", saved)
    assert names(seeds, saved) == ["my data/sub/c.html"]
    assert "links out of its folder" in seeds.problems[0].reason


def test_paths_in_a_list_start_from_the_list(saved):
    (saved / "my data/list.txt").write_text(f"sub\\c.html\n{(saved / 'x.html').as_uri()}\n../my data/b.html\n{A}")
    *pages, last = read_seeds("my data/list.txt", saved).urls
    assert ([path_of(url).name for url in pages], last) == (["c.html", "x.html", "b.html"], A)


def test_a_page_whose_name_is_not_utf8_is_found(saved):
    path = saved / "home" / os.fsdecode("桜.html".encode("cp932"))
    path.write_text("<p>")
    assert [path_of(url) for url in seeds_from(["home"], saved).urls] == [path]


@pytest.mark.parametrize(
    "line", ["1. {}", "3.{}", "市政府：{}", "区政府{}。", "（{}）", "[name]({})", 'Name,URL\n甲,=HYPERLINK("{}")']
)
def test_a_number_or_label_beside_a_url_is_no_part_of_the_seed(line, tmp_path):
    seeds = read_list(line.format("https://a.example/x").encode(), "list.txt", tmp_path)
    assert (seeds.urls, seeds.problems) == (("https://a.example/x",), ())


def test_a_url_in_a_bare_seeds_query_stays_there(tmp_path):
    assert read_list(b"a.example?u=http://b.example", "l", tmp_path).urls == ("https://a.example/?u=http://b.example",)


def test_a_mistyped_first_seed_is_read_or_reported():
    assert listed(f"http：//a.example/\n{B}").urls == ("http://a.example/", B)
    assert [problem.reason[:10] for problem in listed(f"https：／／a.example/\n{B}").problems] == ["list.txt:1"]


@pytest.mark.parametrize(
    ("line", "label"),
    [
        ("1. {}", ""),
        ("- {}", ""),
        ("1、{}", ""),
        ("①{}", ""),
        ("(1){}", ""),
        ("市政府：{}", "市政府"),
        ("市政府{}", "市政府"),
        ("市政府（{}）", "市政府"),
        ("2) City hall: {}", "City hall"),
        ("Hall:{}", "Hall"),
        ("{} - City hall", "City hall"),
        ("{}  # City hall", "City hall"),
        ("Shop.com {}", "Shop.com"),
    ],
)
@pytest.mark.parametrize("address", ["www.a.example", "www.a.example/x/", "https://www.a.example/x/"])
def test_a_first_line_with_a_number_or_label_is_a_seed_and_no_title(line, label, address):
    seeds = listed(f"My sites\n{line.format(address)}\n{B}")
    url = "https://www.a.example/" + address.partition("example/")[2]
    expected = (url, B)
    if line.startswith("Shop.com"):  # two addresses on a line are two seeds
        expected, label = ("https://shop.com/", url, B), ""
    assert (seeds.urls, seeds.problems, seeds.labels.get(url, "")) == (expected, (), label)


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        (f"Name,Website,Logo\nOne,a.example.org/1,{A}/logo\nTwo,b.example.org/2,{B}/logo", ["One", "Two"]),
        (f"One,a.example.org/1,{A}/logo.png\nTwo,b.example.org/2,{B}/logo.png", ["One", "Two"]),
        ("Company,Website\nShop.com,a.example.org/1\nHotel.jp,b.example.org/2", ["Shop.com", "Hotel.jp"]),
        (f"序号,省份,网站名称,官网\n1,山东,市政府,{A}\n2,山东,县政府,{B}", ["市政府", "县政府"]),
        (f"1\t山东\t市政府\t{A}\n2\t山东\t县政府\t{B}", ["市政府", "县政府"]),
        (f"Name,URL\n\x1b[32mOne\x1b[0m,{A}\nT\x07wo,{B}", ["One", "Two"]),
        (f"[One]({A})\n[Two]({B})", ["One", "Two"]),
    ],
)
def test_the_columns_of_seeds_and_labels_are_found(content, labels):
    seeds = listed(content, "list.csv")
    assert (seeds.urls, list(seeds.labels.values()), seeds.problems) == ((A, B), labels, ())


def test_a_choice_between_two_columns_of_addresses_is_reported():
    seeds = listed(f"名称,官网,通知公告\n市政府,{A},{B}", "list.csv")
    assert seeds.urls == (A,)
    assert '"官网" and "通知公告" both hold addresses' in seeds.problems[0].reason


def test_a_first_row_without_its_address_is_reported_and_its_logo_is_no_seed():
    seeds = listed(f"Name,Website,Logo\nClosed,,\nGone,,{B}/logo\nOne,{A},{A}/logo", "list.csv")
    assert (seeds.urls, [problem.reason[:10] for problem in seeds.problems]) == ((A,), ["list.csv:2", "list.csv:3"])


@pytest.mark.parametrize("encoding", ["gbk", "cp932", "big5", "euc_jp"])
def test_too_little_text_to_tell_the_encoding_is_refused(encoding):
    with pytest.raises(ArgumentError, match=r"list.txt:1: .* encoding is unclear; save the list as UTF-8"):
        listed("https://a.example/新聞/".encode(encoding))


def workbook(fill):
    book, file = openpyxl.Workbook(), io.BytesIO()
    fill(book, book.active)
    book.save(file)
    return listed(file.getvalue(), "list.xlsx")


def test_a_workbook_gives_the_seeds_of_its_visible_sheets():
    def fill(book, sheet):
        for row in (["2026年监测名单"], [], ["序号", "单位", "网址"], [1, "市政府", A], [2, "已撤销", None]):
            sheet.append(row)
        book.create_sheet("县").append(["县政府", "b.example.org/2"])
        book.create_sheet("notes").append(["Checked in March"])
        book.create_sheet("blank")
        book.create_sheet("old").append(["https://old.example/"])
        book["old"].sheet_state = "hidden"

    seeds = workbook(fill)
    assert (seeds.urls, seeds.labels) == ((A, B), {A: "市政府", B: "县政府"})
    assert [problem.reason.split(": ")[0] for problem in seeds.problems] == ["list.xlsx[Sheet]:5", "list.xlsx[notes]"]
    assert "hide the sheet" in seeds.problems[1].reason


def test_a_workbooks_linked_names_are_seeds():
    def fill(book, sheet):
        sheet["A1"], sheet["A2"], sheet["A3"] = "Name", "One", f'=HYPERLINK("{B}","Two")'
        sheet["A2"].hyperlink = A

    seeds = workbook(fill)
    assert (seeds.urls, seeds.labels[A], seeds.problems) == ((A, B), "One", ())
