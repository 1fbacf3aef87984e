"""However a copy is asked, it gives the rows that plain Python would."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.export.stores import Filled
from webharvest.ui.dashboard import copies
from webharvest.ui.dashboard.copies import Selection, open_copy
from webharvest.ui.dashboard.copying import update_copy
from webharvest.ui.dashboard.harvests import Harvest
from webharvest.values.tables import PAGE_URL, Column, Table

ROWS = [
    {"n": n, "name": ("Kettle", "招标书", None)[n % 3], "price": str(n * 7 % 23) if n % 5 else None} for n in range(60)
]
FILTERS = {
    "kett": lambda row: row["name"] == "Kettle",
    "price<12": lambda row: row["price"] is not None and int(row["price"]) < 12,
    "n>=55": lambda row: row["n"] >= 55,
    "price!=7": lambda row: row["price"] != "7",
    "标": lambda row: row["name"] == "招标书",
}


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    filled = Filled(out, Table("goods", (PAGE_URL, Column("n", "int"), Column("name"), Column("price", "decimal"))))
    filled.records("goods", ROWS)
    filled.store.close()
    update_copy(Harvest("site", out), "goods")
    with pytest.MonkeyPatch.context() as patch, open_copy(out, "goods") as copy:
        patch.setattr(copies, "_FEW", 8)
        yield copy


@given(
    st.lists(st.sampled_from(list(FILTERS)), max_size=3), st.sampled_from(["", "price", "-price"]), st.integers(0, 20)
)
def test_rows_are_chosen_sorted_and_paged(copy, filters, sort, offset):
    wanted = [row for row in ROWS if all(FILTERS[name](row) for name in filters)]
    if sort:
        sign = -1 if sort == "-price" else 1
        wanted.sort(key=lambda row: (row["price"] is None, sign * int(row["price"] or 0), sign * row["n"]))
    total, rows = copy.select(Selection(" ".join(filters), sort=sort), offset, 10)
    assert (total, [row.cells[1] for row in rows]) == (len(wanted), [row["n"] for row in wanted[offset : offset + 10]])
