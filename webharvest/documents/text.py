"""What reading a document gives, and the limits on it."""

from dataclasses import dataclass

MEGABYTE = 2**20


@dataclass(frozen=True, slots=True)
class Limits:
    """For one file, with all that it holds. Sizes are in bytes."""

    seconds: float = 120
    memory: int = 1024 * MEGABYTE
    unpacked: int = 256 * MEGABYTE
    characters: int = 5_000_000

    def out_of_memory(self) -> "Text":
        return Text(problems=(f"reading it needs more than the limit of {self.memory / MEGABYTE:g} MB of memory",))


@dataclass(frozen=True, slots=True)
class Text:
    """`problems` say why all or part of the text is missing. With `retry`, the cause is not in the content."""

    text: str = ""
    problems: tuple[str, ...] = ()
    retry: bool = False


class UnreadableError(Exception):
    """A document gives no text. The message is the reason."""


class LockedError(UnreadableError):
    def __init__(self) -> None:
        super().__init__("it is locked with a password")
