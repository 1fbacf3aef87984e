"""The parts of a page that the report and the dashboard share. Their style is in static/pieces.css."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from os.path import commonprefix
from typing import Any

from webharvest.export.cells import as_text
from webharvest.export.markup import Markup, tag
from webharvest.store.results.pictures import Picture
from webharvest.store.results.record_changes import RecordChange
from webharvest.web.urls import host_of

_CELL = 160
# A longer text gets a wide column.
_LONG = 40
_SHOWN_FIELDS = 6
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_COMMAND = re.compile(r"`([^`]+)`|(-s WEBHARVEST_ACCEPT=\S+)")
_TONES = {
    **dict.fromkeys(("finished", "ok", "added"), "good"),
    **dict.fromkeys(("finished with errors", "interrupted", "unfinished", "partial", "empty"), "warning"),
    **dict.fromkeys(("failed", "blocked", "alarm", "unreadable", "removed"), "error"),
    **dict.fromkeys(("running", "changed"), "busy"),
}


def short(value: Any, length: int = _CELL) -> str:
    """Any value as plain text, cut at `length`."""
    text = as_text(value)
    return _CONTROL.sub("\ufffd", text if len(text) <= length else text[:length] + "…")


def note(*parts: str) -> Markup:
    return tag("p", parts, class_="note")


def section(heading: str, *parts: str | Iterable[str]) -> Markup:
    return tag("section", tag("h2", heading), *parts)


def badge(word: str) -> Markup:
    """A state, an outcome or a kind of change, in its colour."""
    return tag("span", word, class_=f"badge {_TONES.get(word, 'plain')}")


def message(text: str) -> Iterator[str]:
    """A message, with each command in it ready to be copied."""
    for number, part in enumerate(_COMMAND.split(short(text, 3000))):
        if part:
            yield tag("code", part) if number % 3 else part


def tiles(counts: Iterable[tuple[str, int]]) -> Markup:
    return tag("dl", (tag("div", tag("dt", name), tag("dd", f"{n:,}")) for name, n in counts), class_="counts")


def run_counts(summary: Mapping[str, Any]) -> Markup:
    """The counts in run.json."""
    counts = [(name, summary[name]) for name in ("pages", "links", "images") if summary.get(name) or name == "pages"]
    counts += [*summary["records"].items(), ("files", summary["files"])]
    return tiles([*counts, *(pair for pair in summary["changes"].items() if pair[1]), ("errors", summary["errors"])])


def percent(share: float) -> str:
    """Rounding does not hide the last gap or the only value."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def meter(share: float) -> Markup:
    bar = tag("svg", tag("rect", width=f"{share:.1%}", height="100%"), aria_hidden="true")
    return tag("span", bar, percent(share), class_="meter")


def table(
    names: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    numbers: Collection[str] = (),
    headings: Sequence[str] | None = None,
    class_: str | None = None,
) -> Markup:
    """`numbers` names the columns to align right, and `headings` are shown above the columns in place of `names`."""

    def cell(name: str, value: Any) -> Markup:
        shown = value if isinstance(value, Markup) else short(value)
        is_long = not isinstance(value, Markup) and len(shown) > _LONG
        return tag("td", shown, data_name=name, class_="number" if name in numbers else "long" if is_long else None)

    pairs = zip(names, headings or names, strict=True)
    head = tag("tr", (tag("th", shown, class_="number" if name in numbers else None) for name, shown in pairs))
    body = (tag("tr", map(cell, names, row)) for row in rows)
    return tag("div", tag("table", tag("thead", head), tag("tbody", body), class_=class_), class_="scroll")


def figure(picture: Picture, source: str | None, link: str | None = None) -> Markup:
    """`source` is the address of the stored file. Without one, the picture's URL is shown as text."""
    shown = tag("img", src=source, alt="", loading="lazy") if source else tag("span", short(picture.url), class_="note")
    texts = (part for name, text in picture.texts.items() for part in (tag("dt", name), tag("dd", short(text, 80))))
    frame = tag("a" if link else "div", shown, href=link, class_="picture")
    return tag("figure", frame, tag("figcaption", tag("dl", texts)))


def difference(field: str, old: Any, new: Any) -> Markup:
    """For example "price 12.50 → 9.90". Long texts are shown from just before they differ."""
    texts = [as_text(old), as_text(new)]
    if max(map(len, texts)) > _CELL and (start := len(commonprefix(texts)) - _LONG) > 0:  # noqa: RUF071
        texts = ["…" + text[start:] for text in texts]
    before, after = (short(text) or "(empty)" for text in texts)
    return tag("p", tag("span", field, class_="field"), " ", tag("del", before), " → ", tag("ins", after))


def change_item(change: RecordChange, source: str | None = None, link: str | None = None) -> Markup:
    """An item of `<ul class="changes">`. `source` is the address of the record's picture."""
    name = tag("b", tag("a", short(change.name), href=link) if link else short(change.name))
    details = [difference(field, old, new) for field, (old, new) in change.differences.items()]
    if not details:
        values = [
            f"{field} {short(value, _LONG)}"
            # A file's path comes last.
            for field, value in sorted(change.fields.items(), key=lambda pair: f"{pair[0]}_url" in change.fields)
            if value not in (None, "", [], change.name) and not field.endswith("_url")
        ]
        details = [note(" · ".join(values[:_SHOWN_FIELDS]))]
    elif len(details) > _SHOWN_FIELDS:
        details[_SHOWN_FIELDS:] = [note(f"and {len(details) - _SHOWN_FIELDS:,} more")]
    place = " · ".join(filter(None, (change.kind, host_of(as_text(change.fields.get("page_url"))))))
    text = tag("div", name, " ", tag("span", short(place), class_="note"), details)
    return tag("li", badge(change.change), text, tag("img", src=source, alt="", loading="lazy") if source else "")
