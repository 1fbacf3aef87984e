"""Compiles pasted HTML with {holes} to a regular expression.

A hole never leaves the element that it is in and never passes the start of the next row, so a row that lacks a part
fails to match instead of borrowing.
"""

# ruff: noqa: SIM905
import re

import regex

from webharvest.template.patterns import Pattern, row_tag

_HOLE = r"\{(?:\*|[^\W\d][\w-]*)\}"
_TAG = r"""</?[a-zA-Z](?:"[^"]*"|'[^']*'|[^<>])*>?"""
_TOKEN = re.compile(rf"{_HOLE}|{_TAG}|\s+|&#?\w+;|.", re.S)
_TAG_TOKEN = re.compile(rf"{_HOLE}|\s*=\s*|\s*/?>|\s+|&amp;|.", re.S)
_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())
# Elements that may be left unclosed nest only through their containers.
_CONTAINERS = {"li": "ul|ol", "tr": "table", "td": "table", "th": "table", "dt": "dl", "dd": "dl"}
_NEVER_NESTED = frozenset({"p", "a", "option"})
_SPACE = r"(?:\s|&nbsp;|&#160;)"
_SPELLINGS = {
    "&": "&amp;|&",
    '"': '"|&quot;',
    "'": "'|&#0?39;|&apos;|&#x27;",
    "&amp;": "&amp;|&",
    "&nbsp;": "",
}


def compile_like(written: str) -> Pattern:
    """Raises ValueError, with the cause and a remedy."""
    return _Compiler(written.strip()).pattern()


def _is_hole(token: str) -> bool:
    return len(token) > 1 and token[0] == "{"


def _is_tag(token: str) -> bool:
    return len(token) > 1 and token[0] == "<"


class _Compiler:
    def __init__(self, written: str) -> None:
        self._written = written
        self._tokens = _TOKEN.findall(written)
        self._markup = any(map(_is_tag, self._tokens))
        self._groups: dict[str, str] = {}
        self._open: list[str] = []
        self._nested: list[str] = []
        self._parts: list[str] = []
        # The literal beginning, up to the first hole in text. Seeing it again means that the next row has begun.
        self._opening: str | None = None

    def pattern(self) -> Pattern:
        steps = []
        for index, token in enumerate(self._tokens):
            self._parts.append(self._token(index, token))
            if not _is_hole(token) and not token.isspace():
                steps.append(index + 1)
        if not steps:
            raise ValueError("it has nothing but holes; paste the HTML or the words around them")
        definitions = "".join(
            rf"(?P<nested{n}><(?i:{tags})\b(?:[^<]++|<(?!/?(?i:{tags})\b)|(?&nested{n}))*+</(?i:{tags})\s*>)"
            for n, tags in enumerate(self._nested)
        )
        tail = f"(?(DEFINE){definitions})" if definitions else ""
        compiled = regex.compile("".join(self._parts) + tail, regex.DOTALL)
        return Pattern(
            self._written,
            compiled,
            {hole: compiled.groupindex[group] for hole, group in self._groups.items()},
            markup=self._markup or '="' in self._written,
            has_words=True,
            row_tag=row_tag(self._written),
            beginnings=tuple(("".join(self._tokens[:n]), "".join(self._parts[:n]) + tail) for n in steps[:400]),
        )

    def _token(self, index: int, token: str) -> str:
        before = self._tokens[index - 1] if index else ""
        after = "".join(self._tokens[index + 1 : index + 2])
        if _is_hole(token):
            if _is_hole(before):
                raise ValueError(f"nothing separates {before} from {token}; put the text that is between them")
            return self._text_hole(index, token)
        if _is_tag(token):
            gap = f"{_SPACE}*+" if before and not before.isspace() else ""
            return gap + self._tag(token) + (f"{_SPACE}*+" if after and not after.isspace() else "")
        if token.isspace():
            between_values = _is_hole(before) and _is_hole(after) and "{*}" not in (before, after)
            return f"{_SPACE}++" if between_values else f"{_SPACE}*+"
        if token in _SPELLINGS:
            return f"(?:{_SPELLINGS[token]})"
        return regex.escape(token)

    def _group(self, hole: str, body: str) -> str:
        name = hole[1:-1]
        if name == "*":
            return f"(?:{body})"
        if name in self._groups:
            raise ValueError(f"it has {hole} twice; write {{*}} for one of them")
        self._groups[name] = f"hole{len(self._groups)}"
        return f"(?P<{self._groups[name]}>{body})"

    def _tag(self, tag: str) -> str:
        start = re.split(r"(?<=\w)(?![\w:-])", tag, maxsplit=1)[0]
        name = start.lstrip("</").lower()
        if start[1] == "/":
            while name in self._open and self._open.pop() != name:
                continue
        elif name not in _VOID and not tag.endswith("/>"):
            self._open.append(name)
        parts, quote = [rf"{start[: -len(name)]}(?i:{regex.escape(name)})\b"], ""
        tokens = _TAG_TOKEN.findall(tag[len(start) :])
        for token, after in zip(tokens, [*tokens[1:], ""], strict=False):
            if _is_hole(token):
                # In quotes, a value ends at whichever quote opened it on the page.
                value = r"""(?:(?<=")[^"]*?|(?<=')[^']*?|(?<!["'])[^"'<>]*?)"""
                parts.append(self._group(token, value if quote else r"""(?:"[^"]*+"|'[^']*+'|[^<>"'])*?"""))
            elif token in "\"'" and quote in ("", token):
                quote = "" if quote else token
                parts.append(r"""["']?+""" if quote else r"""(?:["']|(?<=[^"'\s])(?=[\s>])(?<==[^"'\s]*))""")
            elif token.isspace():
                parts.append(r"\s*" if "{*}" in (after, *tokens[len(parts) - 2 : len(parts) - 1]) else r"\s+")
            elif quote:
                parts.append("&(?:amp;)?" if token in ("&", "&amp;") else regex.escape(token))
            elif token.endswith(">"):
                parts.append(r"\s*+/?>")
            else:
                parts.append(r"\s*+=\s*+" if "=" in token else f"(?i:{regex.escape(token)})")
        return "".join(parts)

    def _text_hole(self, index: int, hole: str) -> str:
        following = [token for token in self._tokens[index + 1 :] if not token.isspace()]
        plain = "[^<]" if self._markup else r"[^\n]"
        if not index:
            return self._group(hole, r"(?<![^>])[^<>]*?" if self._markup else r"(?<![^\n])[^\n]*?")
        if self._opening is None:
            self._opening = re.sub(r"\(\?P<\w+>", "(?:", "".join(self._parts))
        gap = "" if self._markup else r"[^\S\n]*+"
        if not following:
            return gap + self._group(hole, f"{plain}*+")
        if not self._markup:
            return gap + self._group(hole, f"(?:(?!{self._opening}){'.' if hole == '{*}' else plain})*?")
        if self._open:
            around = [_CONTAINERS[tag] for tag in self._open if tag in _CONTAINERS]
            stops = [rf"</?(?i:{'|'.join(map(regex.escape, self._open))})\b", *(rf"</(?i:{t})\b" for t in around)]
        else:
            stops = [r"</(?i:li|tr)\b", self._opening]
        # Before a tag, whole runs of text can be taken at once.
        text = "[^<]++" if _is_tag(following[0]) else "[^<]"
        if not _is_tag(self._tokens[0]):
            text = f"(?!{self._opening})[^<]"
        whole = [f"(?&nested{self._nest(tag)})" for tag in dict.fromkeys(self._open) if tag not in _NEVER_NESTED]
        choices = [text, f"(?!{'|'.join(stops)})<", *whole]
        return self._group(hole, f"(?:{'|'.join(choices)})*?")

    def _nest(self, tag: str) -> int:
        tags = _CONTAINERS.get(tag, regex.escape(tag))
        if tags not in self._nested:
            self._nested.append(tags)
        return self._nested.index(tags)
