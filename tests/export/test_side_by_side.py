import pytest

from tests.export.stores import Filled, link
from webharvest.export import side_by_side
from webharvest.store import schema
from webharvest.values.tables import PAGE_URL, Column, Table

FORMATS = ("tsv", "jsonl", "xml")


@pytest.fixture(params=["sqlite", "postgresql"])
def filled(request, tmp_path):
    shared = request.getfixturevalue("postgresql") if request.param == "postgresql" else None
    filled = Filled(tmp_path, Table("books", (PAGE_URL, Column("title"))), shared=shared)
    filled.page("http://a.test/1", "書棚", [link("http://a.test/2")])
    filled.records("books", [{"title": "一"}, {"title": "二"}])
    filled.execute(schema.item_rows.update().values(is_record=True), schema.runs.update().values(state="finished"))
    return filled


def exported(filled):
    counts = filled.export(*FORMATS)
    files = {path.name: path.read_bytes() for name in FORMATS for path in filled.out.glob(f"*.{name}")}
    for name in files:
        (filled.out / name).unlink()
    return counts, files


def share_out(monkeypatch):
    """Makes any export large, and returns the list of the formats that this process writes itself."""
    here, write = [], side_by_side.write_format
    monkeypatch.setattr(side_by_side, "LEAST_ROWS", 0)
    monkeypatch.setattr(side_by_side, "count_cores", lambda: 2)
    monkeypatch.setattr(side_by_side, "write_format", lambda *args: here.append(args[1]) or write(*args))
    return here


def test_other_processes_write_the_same_files(filled, monkeypatch):
    alone = exported(filled)
    here = share_out(monkeypatch)
    assert exported(filled) == alone and alone[0]["books"] == 2
    assert here == ["tsv"]


@pytest.mark.parametrize("event", ["a run starts", "the process is killed"])
def test_the_parent_writes_from_its_own_snapshot_what_another_process_cannot(filled, monkeypatch, event):
    alone = exported(filled)
    here, start = share_out(monkeypatch), side_by_side.start_module

    def disturbed(module):
        if event == "a run starts":
            filled.execute(schema.item_rows.delete(), schema.runs.update().values(id=2, state="crawling"))
        process = start(module)
        if event == "the process is killed":
            process.kill()
            process.wait()
        return process

    monkeypatch.setattr(side_by_side, "start_module", disturbed)
    assert exported(filled) == alone and here == list(FORMATS)
