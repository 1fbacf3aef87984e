import sys
import unicodedata
from contextlib import suppress

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from webharvest.errors import ArgumentError
from webharvest.search.index import KINDS, Entry, Source, digest_of, open_index
from webharvest.search.snippets import pattern_of, snippet_of
from webharvest.search.tokens import UNSPACED, expression_of, fold, terms_of

LETTERS = "招标梅々かがカー𠮟"
TEXTS = st.lists(st.text(LETTERS + LETTERS + "，。、・ \na1", max_size=25), max_size=8)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    with open_index(tmp_path_factory.mktemp("out")) as index:
        yield index


def fill(index, texts):
    """Updates the index, so that each example also tests the removal of the one before."""
    entries = {b"%d" % n: Entry("page", str(n), "", text) for n, text in enumerate(texts)}
    stamps = {key: digest_of(entry) for key, entry in entries.items()}
    with index.updating(b""):
        for key in index.stale(stamps):
            index.put(Source(key, stamps[key], stamps[key], lambda key=key: [(entries[key], "")]))


def found(index, words):
    return [entry.text for _, _, entry, _ in index.find(expression_of(terms_of(words)), KINDS, None, 0)]


@given(TEXTS, st.lists(st.text(LETTERS, min_size=1, max_size=3), min_size=1, max_size=2))
def test_hits_equal_those_of_a_substring_search(index, texts, words):
    fill(index, texts)
    runs = {run for text in texts for run in regex.findall(f"[{LETTERS}]+", text, overlapped=True)}
    for terms in [words, *([run[:length]] for run in runs for length in (1, 2, 3, 25))]:
        expected = [text for text in texts if all(term in text for term in terms)]
        assert sorted(found(index, " ".join(terms))) == sorted(expected)
    for text in (text for text in texts if words[0] in text):
        snippet, marks = snippet_of(text, pattern_of(words[:1]))
        assert words[0] in snippet and marks


def test_sqlite_takes_every_unspaced_character_for_a_letter(index):
    every = regex.findall(f"[{UNSPACED}]", "".join(map(chr, range(sys.maxunicode))))
    sample = [each for each in every if unicodedata.category(each) != "Lo" or ord(each) < 0x3400][:600] + every[::499]
    fill(index, [f"一{each}一" for each in sample] + ["一 一", "一一一"])
    assert [each for each in sample if [*map(fold, found(index, f"一{each}一"))][:1] != [fold(f"一{each}一")]] == []


@pytest.mark.parametrize(
    ("words", "text", "marked"),
    [
        ("tender", "Open TENDER.", "TENDER"),
        ("tend*", "Two tenders", "tenders"),
        ('"open tender"', "An open\n tender", "open tender"),
        ("2026年度", "㈱ﾊﾟﾝ，２０２６年度预算", "２０２６年度"),
        ("第12号", "示政发第12号文件", "第12号"),
        ("パン", "ﾊﾟﾝ屋", "ﾊﾟﾝ"),
        ("iPhone手机", "新款iphone手机壳", "iphone手机"),
        ("尾崎、淡々", "ゾルゲと尾崎、淡々と最期", "尾崎、淡々"),
        ("文件。", "招标文件夹", "文件"),
        ("人民", "⼈⺠⼈民", "⼈民"),
        ("葛城", "葛\U000e0100城市", "葛\U000e0100城"),
        ("서울", "서울에서", "서울"),
        ("AB-12", "No. ab-12/3", "ab-12"),
        ("NOT (a) OR:", "not a or", "not"),
        ("梅", "字" * 5000 + "梅花", "梅"),
    ],
)
def test_words_match_however_they_are_written(index, words, text, marked):
    fill(index, [text, "pretender", "其他"])
    assert found(index, words) == [text]
    snippet, marks = snippet_of(text, pattern_of(terms_of(words)))
    assert snippet[slice(*marks[0])] == marked


def test_words_side_by_side_rank_first(index):
    fill(index, ["tender is not open", "is not open tender", *"abcde"])
    assert found(index, "open tender") == ["is not open tender", "tender is not open"]


@given(st.text(st.characters() | st.sampled_from('"*^:-()梅 ')))
def test_any_query_is_searched_or_refused(index, words):
    fill(index, ["梅"])
    with suppress(ArgumentError):
        assert found(index, words) in ([], ["梅"])
        assert snippet_of("梅", pattern_of(terms_of(words))).text == "梅"
