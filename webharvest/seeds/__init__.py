"""Where a crawl starts: URLs, saved pages, folders of them, and lists of all these."""

from collections.abc import Iterable
from pathlib import Path

from webharvest.seeds.collector import Collector, Seeds
from webharvest.seeds.spelling import existing_path, split_urls

__all__ = ["Seeds", "read_list", "read_seeds", "seeds_from"]


def read_seeds(argument: str, home: Path) -> Seeds:
    """The seeds of `-a seeds=`: URLs and paths separated by white space. A path alone on its line may hold spaces.

    Like the other functions here, it raises ArgumentError if there is no usable seed.
    """
    lines = (line.strip() for line in argument.splitlines())
    words = (word for line in lines for word in ([line] if existing_path(line, home) else line.split()))
    return seeds_from((v for word in words for v in ([word] if existing_path(word, home) else split_urls(word))), home)


def seeds_from(values: Iterable[str], home: Path) -> Seeds:
    """The seeds that the values name. Each is a URL or the path, from `home`, of a page, a folder or a list."""
    collector = Collector()
    for value in values:
        collector.add(value, home)
    return collector.seeds("seeds")


def read_list(content: bytes, name: str, folder: Path) -> Seeds:
    """The seeds of a list file. `name` is for messages, and paths in the list start from `folder`."""
    collector = Collector()
    collector.add_list(content, name, folder)
    return collector.seeds(name)
