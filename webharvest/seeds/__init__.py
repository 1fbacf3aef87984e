"""Where a crawl starts: URLs, saved pages, folders of them, and lists of all these."""

from collections.abc import Iterable
from pathlib import Path

from webharvest.seeds.collector import Collector, Seeds
from webharvest.seeds.spelling import existing_path, split_urls

__all__ = ["Seeds", "read_list", "read_seeds", "seeds_from"]


def read_seeds(argument: str, home: Path) -> Seeds:
    """The seeds of `-a seeds=`: one path, which may contain spaces, or URLs and paths separated by white space.

    Like the other functions here, it raises ArgumentError if there is no usable seed.
    """
    if existing_path(argument.strip(), home):
        return seeds_from([argument], home)
    return seeds_from((value for word in argument.split() for value in split_urls(word)), home)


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
