"""Prints lines and tables whose text comes from web pages."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size

from webharvest.values.printable import printable


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints aligned columns, or nothing if there are no rows. No cell is wrapped, so that a URL can be copied."""
    if cells := [[f"{cell:,}" if isinstance(cell, int) else printable(str(cell)) for cell in row] for row in rows]:
        lines = [header, *cells] if header else cells
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        print(printable(title))
        for line in lines:
            print("  " + "  ".join(map(set_cell_size, line, widths)).rstrip())
