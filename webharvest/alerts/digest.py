"""Writes one run's news as a message that people read."""

from dataclasses import dataclass, field

from webharvest.alerts.problems import Problem
from webharvest.export.cells import as_text, counted
from webharvest.store.results.record_changes import RecordChange
from webharvest.template.alert_rules import RecordAlert
from webharvest.values.printable import one_line

MOST_ENTRIES = 100
_HEADINGS = {"added": "New", "changed": "Changed", "removed": "Removed"}
_MOST_FIELDS = 5
# Chat services read <at>, <!channel> and @everyone as commands, even in plain text.
_INERT = str.maketrans("<>@`", "＜＞＠'")


@dataclass(slots=True)
class Digest:
    """The entries under each heading, and how many there were in all."""

    entries: dict[str, list[str]] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)

    def add_problem(self, problem: Problem, *, is_over: bool) -> None:
        self._add("Resolved" if is_over else "Problems", [_plain(problem.text, 400)], problem.url)

    def add_change(self, change: RecordChange, rules: list[RecordAlert]) -> None:
        """The fields that the matching rules watch come first."""
        watched = dict.fromkeys(rule.field for rule in rules if rule.field)
        if change.change == "changed":
            names = sorted(change.differences, key=lambda name: name not in watched)
            details = [f"{name}: {_difference(*change.differences[name])}" for name in names[:_MOST_FIELDS]]
        else:
            shown = (name for name in {**watched, "date": None, "price": None} if change.fields.get(name) is not None)
            details = [f"{name}: {_plain(as_text(change.fields[name]))}" for name in shown]
        source = change.fields.get("seed_name")
        name = _plain(change.name, 200) + (f" ({_plain(source)})" if isinstance(source, str) and source else "")
        link = change.fields.get("url") or change.fields.get("link")
        url = link if isinstance(link, str) and link.startswith("http") else change.fields.get("page_url")
        self._add(_HEADINGS[change.change], [name, *details], as_text(url))

    def title(self, spider: str) -> str:
        parts = (
            counted(n, "problem") if name == "Problems" else f"{n:,} {name.lower()}" for name, n in self.counts.items()
        )
        return f"{spider}: {', '.join(parts)}"

    def body(self) -> str:
        blocks = []
        for heading, entries in self.entries.items():
            blocks += [f"{heading}\n{entries[0]}", *entries[1:]]
            if more := self.counts[heading] - len(entries):
                blocks.append(f"… and {more:,} more; see changes.tsv and seeds.tsv")
        return "\n\n".join(blocks)

    def _add(self, heading: str, lines: list[str], url: str) -> None:
        self.counts[heading] = self.counts.get(heading, 0) + 1
        if len(entries := self.entries.setdefault(heading, [])) < MOST_ENTRIES:
            if url.startswith(("http://", "https://")) and url not in lines[0]:
                lines = [*lines, _plain(url.replace("@", "%40"), 1000)]
            entries.append("• " + "\n  ".join(lines))


def _difference(old: str, new: str) -> str:
    """Two long texts are shown from a little before the place where they part."""
    same = next(
        (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), min(len(old), len(new))
    )
    if same > 40:
        old, new = (f"…{text[same - 20 :]}" for text in (old, new))
    return f"{_plain(old) or '(empty)'} → {_plain(new) or '(empty)'}"


def _plain(text: str, length: int = 80) -> str:
    """Text from a page, on one line and without anything that a service would act on."""
    line = one_line(text[: length * 4])
    return (line if len(line) <= length else line[:length] + "…").translate(_INERT).replace("](", "] (")
