"""Finds a table's column of seeds and its column of labels."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from webharvest.seeds.lines import Listed, is_title, seeds_in_line
from webharvest.seeds.spelling import SCHEME, is_seed
from webharvest.web.urls import is_image

# A row's number in its file, and its cells.
Row = tuple[int, list[str]]

SAMPLE_ROWS = 200

_EXACT_HEADING = re.compile(r"(?:(?:page|start|seed|list)[ _-]?)?(?:urls?|links?|seeds?|网址|網址|链接|連結|リンク)")
_ADDRESS_HEADING = re.compile(
    r"url|uri|link|seed|site|home ?page|domain|\bweb\b|\bhp\b|网[址站页]|網[址站頁]|官[网網]|链接|連結|域名|地址|主页"
    r"|リンク|サイト|ホームページ|アドレス|ドメイン"
)
_LABEL_HEADING = re.compile(
    r"name|label|title|company|agency|organi[sz]ation|名|标题|標題|单位|机构|部门|公司|タイトル"
)
_OTHER_HEADING = re.compile(r"logo|icon|image|photo|picture|thumb|mail|图[片标]|圖片|邮箱|ロゴ|画像|メール")


def header_and_body(rows: Iterable[Row], folder: Path) -> tuple[list[str], list[list[str]]]:
    """The row of headings, which may be empty, and the rows that hold seeds."""
    above: list[list[str]] = []
    body: list[list[str]] = []
    for _, row in rows:
        if any(is_seed(cell, folder) for cell in row):
            body.append(row)
        elif not body:
            above.append(row)
    headed = [row for row in above if len(row) > 1 and any(_ADDRESS_HEADING.search(cell.lower()) for cell in row)]
    return (headed or above)[-1] if above and body else [], body


def seeds_in_table(
    rows: Iterator[Row], separator: str, folder: Path, report: Callable[[str], None]
) -> Iterator[Listed]:
    """What each row below the titles and headings offers. `report` is told when two columns could be the seeds."""
    sample = list(islice(rows, SAMPLE_ROWS))
    header, body = header_and_body(sample, folder)
    headings = dict(enumerate(heading.lower() for heading in header))
    column, *others = _seed_columns(headings, body, folder)
    if others:
        first, second = (f'"{header[at]}"' if headings.get(at) else f"number {at + 1}" for at in (column, others[0]))
        report(f'the columns {first} and {second} both hold addresses, and {first} was used; head the right one "URL"')
    label_column = _label_column(headings, body, column, folder)
    started = False
    for number, row in chain(sample, rows):
        if row == header:
            started = started or bool(_ADDRESS_HEADING.search(headings.get(column, "")))
            continue
        cell = row[column] if column < len(row) else ""
        if column == len(header) - 1 and SCHEME.match(cell):
            cell = separator.join(row[column:]).rstrip(separator)  # an unquoted URL that contains the separator
        listed = seeds_in_line(number, cell, folder)
        if not is_seed(listed[0].value, folder):
            # A row that is out of line with the headings, or else a bad one.
            shifted = next(filter(SCHEME.match, row), "") if len(row) != len(header) else ""
            listed = [Listed(number, shifted or cell or separator.join(row))]
        # A line of dashes stands under the headings of a Markdown table.
        if any(char.isalnum() for char in "".join(row)):
            started = started or not is_title(listed[0].value, folder)
            label = row[label_column] if label_column is not None and label_column < len(row) else ""
            if started:
                yield from (each._replace(label=" ".join(label.split()) or each.label) for each in listed)


def _seed_columns(headings: dict[int, str], body: list[list[str]], folder: Path) -> list[int]:
    """The best column, followed by any that are about as good. Headings count for more than what the cells hold."""
    scores: Counter[int] = Counter()
    for row in body:
        for at, cell in enumerate(row):
            if is_seed(cell, folder):
                is_picture = is_image(cell if SCHEME.match(cell) else f"https://{cell}")
                scores[at] += (
                    1 if is_picture else 8 if SCHEME.match(cell) else 4 if "www." in cell or "/" in cell else 3
                )
    ranks = {at: _rank(headings.get(at, "")) for at in sorted(scores)}
    best = sorted((at for at in ranks if ranks[at] == max(ranks.values())), key=lambda at: -scores[at])
    if not best:
        return [0]
    # "Website" may stand beside a column of list pages that has some other heading.
    rivals = [at for at in ranks if at not in best and ranks[at] == 0 and ranks[best[0]] == 1]
    return [best[0], *(at for at in best[1:] + rivals if scores[at] * 2 > scores[best[0]])]


def _rank(heading: str) -> int:
    if _EXACT_HEADING.fullmatch(heading):
        return 2
    if _OTHER_HEADING.search(heading) or (_LABEL_HEADING.search(heading) and not re.search("url|domain|域名", heading)):
        return -1
    return 1 if _ADDRESS_HEADING.search(heading) else 0


def _label_column(headings: dict[int, str], body: list[list[str]], seeds: int, folder: Path) -> int | None:
    """The column that is headed as one of names, or else the column of words with the most different values."""
    others = [at for at in range(max(map(len, body), default=0)) if at != seeds]
    named = [at for at in others if _LABEL_HEADING.search(headings.get(at, ""))]

    def count_words(at: int) -> int:
        cells = {row[at] for row in body if at < len(row) and any(map(str.isalpha, row[at]))}
        return sum(not SCHEME.match(cell) if named else not is_seed(cell, folder) and "@" not in cell for cell in cells)

    best = max(named or others, key=count_words, default=None)
    return best if best is not None and count_words(best) else None
