import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.documents.samples import docx, locked_zip, ofd, pdf, xlsx, zipped
from webharvest.documents.formats import read_content
from webharvest.documents.lines import join_wrapped
from webharvest.documents.text import MEGABYTE, Limits, Text

NOTICE = "本项目现已具备招标条件，欢迎符合资格的供应商参加投标。"
RUBY = (
    "<w:r><w:t>新</w:t></w:r><w:r><w:ruby><w:rt><w:r><w:t>とうきょう</w:t></w:r></w:rt>"
    "<w:rubyBase><w:r><w:t>東京</w:t></w:r></w:rubyBase></w:ruby></w:r><w:r><w:t>駅</w:t></w:r>"
)
ODT = '<d xmlns:text="urn:t"><text:p>招<text:span>标</text:span></text:p><text:p>a<text:s/>b</text:p></d>'
MHTML = (
    'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="b"\n\n--b\nContent-Type: text/html; charset=utf-8\n'
    "Content-Transfer-Encoding: quoted-printable\n\n<html><p>=E6=A2=85</p></html>\n--b--\n"
)
READABLE = {
    "pdf": (pdf("First page", "Second page"), "First page\nSecond page"),
    "docx": (docx("招标公告", "Tender"), "招标公告\nTender"),
    "ruby": (docx(RUBY), "新東京駅"),
    "xlsx": (xlsx("单价", 12), "Sheet\n单价\t12"),
    "ofd": (ofd("公告", NOTICE[:14], NOTICE[14:]), f"公告\n{NOTICE}"),
    "odt": (zipped({"content.xml": ODT, "META-INF/manifest.xml": "<m/>"}), "招标\na b"),
    "gbk": (f"{NOTICE}\r\n\r\n".encode("gbk"), NOTICE),
    "utf-16": (NOTICE.encode("utf-16"), NOTICE),
    "rtf": (rb"{\rtf1\ansi\ansicpg936 \'d5\'d0\'b1\'ea\par}", "招标"),
    "html": ("<html><meta charset=gbk><style>p{}</style><p>招<b>标</b><p>公告".encode("gbk"), "招标\n公告"),
    "mhtml": (MHTML.encode(), "梅"),
    "zip": (zipped({"a/b.zip": zipped({"c.docx": docx("梅")}), "__MACOSX/._b": b"\0"}), "a/b.zip\nc.docx\n梅"),
}
UNREADABLE = {
    "scan": (pdf(None, None), "it is a scan"),
    "locked pdf": (pdf("Secret", locked=True), "locked with a password"),
    "locked zip": (locked_zip("a.txt"), "a.txt: it is locked with a password"),
    "cut pdf": (pdf("Text")[:40], "it is damaged"),
    "cut docx": (docx("Text")[:-30], "it is damaged"),
    "cut doc": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "damaged"),
    "empty": (docx(), "it holds no text"),
    "pictures": (zipped({"1.jpg": b"\xff\xd8\xff\0"}), "it holds no document"),
    "rar": (b"Rar!\x1a\x07\0", "RAR archives are not read"),
    "program": (b"MZ\x90\0\3\0", "its format is not one that is read"),
    "deep": (zipped({"1": zipped({"2": zipped({"3": zipped({"4": zipped({"5": "x"})})})})}), "inside 4 other ZIP"),
}


@pytest.mark.parametrize("name", READABLE)
def test_the_text_of_each_format(name):
    content, text = READABLE[name]
    assert read_content(content, Limits()) == Text(text)


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_file_without_text_has_its_reason(name):
    content, reason = UNREADABLE[name]
    (problem,) = read_content(content, Limits()).problems
    assert reason in problem


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "gbk") for name in ("附件.txt", "报价单.txt", "图纸.txt", "招标文件/附件1：投标须知.txt")),
        *((name, "shift_jis") for name in ("仕様書.txt", "入札公告/予定表.txt")),
        ("招标文件.txt", "utf-8"),
    ],
)
def test_member_names_in_a_systems_own_encoding(name, encoding):
    assert read_content(zipped({name: "text"}, encoding), Limits()) == Text(f"{name}\ntext")


def test_the_readable_part_of_a_file_is_kept():
    content = zipped({"a.pdf": pdf("Cover", None, None), "b.docx": b"PK\x03\x04", "c.txt": "Last"})
    found = read_content(content, Limits())
    assert found.text == "a.pdf\nCover\nb.docx\nc.txt\nLast"
    assert found.problems[0] == "a.pdf: it has a scan on 2 of 3 pages (2, 3); they need OCR"
    assert found.problems[1].startswith("b.docx: it is damaged")


def test_the_unpacked_size_counts_at_every_depth():
    inner = zipped({"big.txt": "x" * 600_000})
    found = read_content(zipped({"1.zip": inner, "2.zip": inner, "3.txt": "small"}), Limits(unpacked=MEGABYTE))
    assert found.problems == ("2.zip: big.txt: unpacking it would pass the limit of 1 MB",)
    assert found.text.endswith("small")
    assert "limit of 1 MB" in read_content(docx("x" * 2 * MEGABYTE), Limits(unpacked=MEGABYTE)).problems[0]


def test_a_long_text_is_cut_and_says_so():
    assert read_content(b"abcdef", Limits(characters=3)) == Text(
        "abc", ("its text is cut at the limit of 3 characters",)
    )


def test_only_a_line_that_the_margin_cut_runs_on():
    lines = ["招标公告", NOTICE[:14], NOTICE[14:], NOTICE[:14], "二、资格要求", "具有法人资格"]
    assert join_wrapped(lines).split("\n") == ["招标公告", NOTICE, *lines[3:]]
    row = "承运人 航班号 座位等级 免费行李"
    assert join_wrapped(["招 标 公 告", row, "合肥"]).split("\n") == ["招标公告", row, "合肥"]


@given(st.sampled_from(sorted(READABLE)), st.integers(0, 3000), st.binary(max_size=8))
def test_a_spoiled_file_gives_text_or_a_reason(name, place, noise):
    content = READABLE[name][0]
    place %= len(content)
    found = read_content(content[:place] + noise + content[place + 4 :], Limits())
    assert found.text or found.problems
    assert b"\0" not in found.text.encode()


def test_locked_office_files(test_data):
    word = bytearray((test_data / "corpus/documents/61490.doc").read_bytes())
    word[word.index(b"\xec\xa5") + 11] |= 1
    excel = bytearray((test_data / "corpus/documents/chinese-provinces.xls").read_bytes())
    second_record = excel.index(b"\x09\x08\x10\x00") + 20
    excel[second_record : second_record + 2] = b"\x2f\x00"
    for content in (word, excel):
        assert read_content(bytes(content), Limits()) == Text(problems=("it is locked with a password",))
