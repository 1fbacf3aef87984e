"""A field's child steps, which reshape its texts before they are converted."""

from dataclasses import dataclass

import regex

from webharvest.template.node import Node
from webharvest.template.patterns import Pattern, compile_regex
from webharvest.web import dom

STEP_NAMES = frozenset({"replace", "split", "join", "map", "drop", "strip-tags", "lower", "upper", "unique"})

_SPECIAL_SPACE = regex.compile(r"(?!.*\[\^).*(?:[\n\u3000\xa0]|\\n|\\u3000|\\xa0).*", regex.DOTALL)


@dataclass(frozen=True, slots=True)
class Step:
    """`subject` is what the step looks for (a text, or <drop>'s selector), and `result` what it puts in."""

    kind: str
    subject: str | None = None
    pattern: Pattern | None = None
    result: str = ""
    take: int | None = None
    # It looks for line breaks or for spaces of a special kind, which collapsing would take away.
    needs_spaces: bool = False


def steps_of(node: Node) -> tuple[Step, ...]:
    return tuple(_step(child) for child in node.children if child.tag in STEP_NAMES)


def _step(node: Node) -> Step:
    subject = next((node.get(name) for name in ("text", "on", "from", "css") if name in node.attributes), None)
    result = node.attributes.get("with", node.attributes.get("to", " " if node.tag == "join" else ""))
    written = node.get("regex")
    if subject is not None and written is not None:
        raise node.error(f"<{node.tag}> has both a text and a regex; keep one")
    if (subject == "" and node.tag != "map") or written == "" or (node.tag == "replace" and not (subject or written)):
        raise node.error(f'<{node.tag}> has nothing to look for; add a text or regex="..."')
    if node.integer("take") == 0:
        raise node.error('take="0" is no part; the first is 1 and the last is -1')
    try:
        pattern = None if written is None else compile_regex(written)
        if node.tag == "drop":
            dom.parse("").select(subject or "")
    except ValueError as error:
        raise node.error(f'<{node.tag}> cannot use "{written or subject}": {error}') from None
    if pattern and node.tag == "replace":
        result = _replacement(result, pattern, node)
    needs_spaces = bool(_SPECIAL_SPACE.fullmatch(subject or written or ""))
    return Step(node.tag, subject, pattern, result, node.integer("take"), needs_spaces)


def _replacement(written: str, pattern: Pattern, node: Node) -> str:
    r"""Both `\1` and `$1` name a group. Any other backslash, except in `\n` and `\t`, is itself."""

    def part(found: regex.Match[str]) -> str:
        if (group := found["group"]) is None:
            return "\\\\"
        if group not in pattern.groups and not (group.isdecimal() and int(group) <= pattern.compiled.groups):
            raise node.error(f'with="{written}" names the group {group}, which the regex lacks; add ( ) around it')
        return rf"\g<{group}>"

    references = r"\\(?<group>\d)|\\g<(?<group>\w+)>|\\(?![nt])"
    return regex.sub(references + (r"|\$(?<group>[1-9])" if pattern.compiled.groups else ""), part, written)
