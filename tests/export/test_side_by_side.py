import pytest

from tests.export.readers import read_parquet
from tests.export.stores import Filled, link
from webharvest.export import side_by_side
from webharvest.store import schema
from webharvest.values.tables import PAGE_URL, Column, Table

TEXT_FORMATS = ("tsv", "csv", "json", "jsonl", "xml")


@pytest.fixture(params=["sqlite", "postgresql"])
def filled(request, tmp_path):
    shared = request.getfixturevalue("postgresql") if request.param == "postgresql" else None
    filled = Filled(tmp_path, Table("books", (PAGE_URL, Column("title"))), shared=shared)
    for n in range(30):
        filled.page(f"http://a.test/{n}", f'書棚 "{n}"', [link(f"http://a.test/{n + 1}")] * (n > 9))
        if n % 10 == 9:
            filled.records("books", [{"title": f"{n}一"}, {"title": f"{n}二"}], f"http://a.test/books/{n}")
    filled.visit("http://a.test/gone", error="HTTP 404")
    # The records of a page that is no longer stored come last.
    forget = schema.visits.delete().filter_by(url="http://a.test/books/9")
    finish = schema.runs.update().values(state="finished")
    filled.execute(forget, schema.item_rows.update().values(is_record=True), finish)
    return filled


def exported(filled):
    counts = filled.export("parquet", *TEXT_FORMATS)
    files = {path.name: path.read_bytes() for name in TEXT_FORMATS for path in filled.out.glob(f"*.{name}")}
    titles = [row["title"] for row in read_parquet(filled.out / "books.parquet")]
    for name in (*files, "books.parquet"):
        (filled.out / name).unlink()
    return counts, titles, files


def share_out(monkeypatch, own_tasks):
    """Makes any export large. This process claims the first `own_tasks`, and goes on when the other has ended.

    Returns the list of the parts of text formats that this process writes itself.
    """
    here, write_rows, write = [], side_by_side.write_rows, side_by_side.FormatWriters.write
    claim = side_by_side._Job.claim

    def late(writers):
        for process in writers.processes:
            process.wait()
        return write(writers)

    monkeypatch.setattr(side_by_side, "LEAST_ROWS", 0)
    monkeypatch.setattr(side_by_side, "count_cores", lambda: 2)
    monkeypatch.setattr(side_by_side, "write_rows", lambda *args: here.append(args[2]) or write_rows(*args))
    monkeypatch.setattr(side_by_side.FormatWriters, "write", late)
    monkeypatch.setattr(side_by_side._Job, "claim", lambda job, number: number < own_tasks or claim(job, number))
    return here


@pytest.mark.parametrize("own_tasks", [0, 30])
def test_other_processes_write_the_same_files(filled, monkeypatch, own_tasks):
    alone = exported(filled)
    assert alone[1] == ["19一", "19二", "29一", "29二", "9一", "9二"]
    assert [alone[0][name] for name in ("pages", "links", "books", "errors")] == [30, 20, 6, 1]
    here = share_out(monkeypatch, own_tasks)
    assert exported(filled) == alone and len(here) == own_tasks
    assert not [path for path in filled.out.iterdir() if path.is_dir()]


@pytest.mark.parametrize("event", ["a run starts", "the process dies in a task"])
def test_the_parent_writes_from_its_own_snapshot_what_another_process_cannot(filled, monkeypatch, event):
    alone = exported(filled)
    here, start = share_out(monkeypatch, 0), side_by_side.start_module

    def disturbed(module):
        if event == "a run starts":
            filled.execute(schema.item_rows.delete(), schema.runs.update().values(id=2, state="crawling"))
        else:
            (scratch,) = (filled.out / ".staging").iterdir()
            # It cannot open the text of the last part of the last text format.
            (scratch / "59.1").mkdir()
        return start(module)

    monkeypatch.setattr(side_by_side, "start_module", disturbed)
    assert exported(filled) == alone and len(here) == 12 * len(TEXT_FORMATS)
