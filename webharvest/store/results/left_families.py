"""Makes one row of errors.tsv of all the URLs that were left in one endless family."""

import re

# How the reason of such a URL begins.
LEFT_FAMILY = "endless URL space: many pages in a row"
_ORIGIN_AND_FOLDER = re.compile(r"([^/]*//[^/?]*)/?([^/?]*)")


class LeftFamilies:
    """URLs are a family if they share their reason, their origin and, but for numbers, their first path segment."""

    def __init__(self) -> None:
        self._families: dict[tuple[str, ...], tuple[bytes, str, str, int]] = {}

    def add(self, key: bytes, url: str, source: str, reason: str) -> int:
        """Returns how many URLs its family now has, or 0 for a failure of another kind."""
        if not reason.startswith(LEFT_FAMILY) or not (parts := _ORIGIN_AND_FOLDER.match(url)):
            return 0
        name = reason, parts[1], re.sub(r"\d+", "", parts[2])
        key, url, source, count = self._families.get(name, (key, url, source, 0))
        self._families[name] = key, url, source, count + 1
        return count + 1

    def rows(self) -> list[tuple[bytes, tuple[str, str, str]]]:
        """The key and the row of each family's first URL."""
        return [
            (key, (url, source, reason + (f" ({count:,} such URLs were left)" if count > 1 else "")))
            for (reason, *_), (key, url, source, count) in self._families.items()
        ]
