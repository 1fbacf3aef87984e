"""Parses a template and checks it against template.xsd, in words that say what to change."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from lxml import etree

from webharvest.errors import TemplateError, suggest
from webharvest.installation import shipped
from webharvest.template.node import Node
from webharvest.template.source import MAX_BYTES, TOO_LARGE, Source

_XS = "{http://www.w3.org/2001/XMLSchema}"
_DECLARATION = re.compile(r"\A[\s\ufeff]*(?:<\?xml\s[^>]*>)?")
_SYNTAX_REMEDIES = (
    ("Unescaped '<'", 'write "<" in an attribute as &lt;, or use a child element with <![CDATA[...]]>'),
    ("EntityRef|xmlParseEntityRef", 'write "&" as &amp;'),
    ("Entity '", 'XML knows only &lt; &gt; &amp; &quot; and &apos;: write the character itself, or "&" as &amp;'),
    ("tag mismatch|Premature end", "close each element, as in <field .../>, and put pasted HTML in <![CDATA[...]]>"),
    ("AttValue|attributes construct|mandates value", 'write name="value" with straight quotes, and \' inside them'),
    ("redefined", "give each attribute once"),
    ("Extra content", "put everything inside one <template>"),
    ("invalid element name", 'write "<" as &lt;, or put the text in <![CDATA[...]]>'),
    ("CData", "end the section with ]]>"),
    ("[Cc]omment", 'end a comment with --> and write no "--" inside it'),
    ("depth", "nest less deeply"),
)
_ATTRIBUTE_REMEDIES = {"pattern": 'write regex="..."', "multiple": 'write many="true"'}
_ATTRIBUTE_REMEDIES |= dict.fromkeys(("selector", "select"), 'write css="..." or xpath="..."')
_ATTRIBUTE_REMEDIES |= dict.fromkeys(("attr", "attribute"), 'end the selector with ::attr(NAME), as in "a::attr(href)"')
# For these elements, an error shows the whole right form.
_USAGES = {
    "replace": 'write <replace text="old" with="new"/>, or regex="..." in place of text',
    "split": 'write <split on=","/>, or regex="..." in place of on; take="1" keeps the first part',
    "counter": 'write <counter name="n" start="2" step="1" to="40"/>',
    "login": 'write <login url="..."><param name="user">NAME</param><success css="a.logout"/></login>',
    "seed": 'write <seed>URL</seed>, for a sitemap or feed too; to POST, <seed body="a=1">URL</seed>',
}
_CHILD_REMEDIES = dict.fromkeys(("strip", "trim"), "remove it, since values are always trimmed")
_CHILD_REMEDIES |= dict.fromkeys(("sitemap", "feed"), "write <seed>URL</seed>")
_TYPES_MEANT = {"string": "text", "str": "text", "float": "decimal", "number": "decimal"}
_TYPES_MEANT |= {"image": "file", "link": "url"}


@dataclass(slots=True)
class _Shape:
    """What the XSD allows in one element: the types of its attributes and children."""

    attributes: dict[str, str] = field(default_factory=dict)
    children: dict[str, str] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)


class _Grammar:
    def __init__(self) -> None:
        root = etree.fromstring((shipped("templates") / "template.xsd").read_bytes())
        self.schema = etree.XMLSchema(root)
        self._definitions = {(part.tag, part.get("name")): part for part in root}
        self.shapes = {"xs:string": _Shape()}
        self.choices: dict[str, list[str]] = {}
        self.forms = {"xs:integer": "a whole number"}
        for part in root.iterchildren(f"{_XS}complexType"):
            self.shapes[part.get("name", "")] = self._fill(_Shape(), part)
        for part in root.iterchildren(f"{_XS}simpleType"):
            name = part.get("name", "")
            self.choices[name] = [choice.get("value", "") for choice in part.iter(f"{_XS}enumeration")]
            self.forms[name] = part.findtext(f".//{_XS}documentation", "")

    def _fill(self, shape: _Shape, definition: Any) -> _Shape:
        for part in definition.iterdescendants():
            if part.get("ref"):
                self._fill(shape, self._definitions[part.tag, part.get("ref")])
            elif part.tag == f"{_XS}element":
                shape.children[part.get("name")] = part.get("type")
            elif part.tag == f"{_XS}attribute":
                shape.attributes[part.get("name")] = part.get("type")
                if part.get("use") == "required":
                    shape.required.append(part.get("name"))
        return shape

    def shape_of(self, element: Any) -> _Shape:
        parent = element.getparent()
        return self.shapes["template" if parent is None else self.shape_of(parent).children[element.tag]]

    def lower_choices(self, element: Any, shape: _Shape) -> None:
        """Puts enumerated values in lower case, so that `True` and `Date` are accepted."""
        for name, value in element.items():
            if self.choices.get(shape.attributes.get(name, "")):
                element.set(name, value.strip().lower())
        for child in element:
            if child.tag in shape.children:
                self.lower_choices(child, self.shapes[shape.children[child.tag]])

    def explain(self, element: Any, message: str) -> str:
        tag, parent = element.tag, element.getparent()
        if parent is None and tag != "template":
            return f"the outermost element is <{etree.QName(tag).localname}>; write <template>, with no xmlns"
        if parent is not None and tag not in self.shape_of(parent).children:
            return self._misplaced(tag, parent)
        shape = self.shape_of(element)
        for name in element.attrib:
            if name not in shape.attributes and not name.startswith("{"):
                remedy = suggest(name, shape.attributes) if shape.attributes else "remove it"
                if name in shape.children:
                    remedy = f"write it as a child element, <{name}>"
                elif "css" in shape.attributes:
                    remedy = _ATTRIBUTE_REMEDIES.get(name, remedy)
                return f'<{tag}> has no attribute "{name}"; {_USAGES.get(tag, remedy)}'
        if missing := [name for name in shape.required if name not in element.attrib]:
            return f'<{tag}> lacks the attribute "{missing[0]}"; add {missing[0]}="..."'
        if (named := re.search(r"attribute '([^']+)'", message)) and named[1] in shape.attributes:
            name, kind = named[1], shape.attributes[named[1]]
            if choices := self.choices.get(kind):
                what, value = "type" if name == "type" else f"{name} value", element.get(name)
                meant = _TYPES_MEANT.get(value, value) if name == "type" else value
                return f'unknown {what} "{value}"; {suggest(meant, choices)}'
            return f'{name}="{element.get(name)}" is not valid; write {self.forms[kind]}'
        if len(element) and not shape.children:
            return self._misplaced(element[0].tag, element)
        stray = " ".join("".join([element.text or "", *(child.tail or "" for child in element)]).split())
        if stray:
            remedy = 'put a locator in an attribute such as css="...", and a comment in <!-- -->'
            return f'<{tag}> cannot hold the text "{stray[:40]}"; {_USAGES.get(tag, remedy)}'
        return f"{message.rstrip('.')}; compare with docs/templates.md"

    def _misplaced(self, tag: str, holder: Any) -> str:
        parent, shape = holder.tag, self.shape_of(holder)
        if parent in ("regex", "like"):
            return f"<{parent}> holds the element <{tag}>; put pasted HTML in <![CDATA[...]]>"
        if tag in shape.attributes:
            return f'<{tag}> cannot be inside <{parent}>; write it as an attribute, <{parent} {tag}="...">'
        if remedy := _USAGES.get(parent) or _CHILD_REMEDIES.get(tag):
            return f"<{tag}> cannot be inside <{parent}>; {remedy}"
        homes = [f"<{name}>" for name, home in self.shapes.items() if tag in home.children and name != "check"]
        if homes:
            return f"<{tag}> cannot be inside <{parent}>; move it into {' or '.join(homes)}"
        remedy = suggest(tag, shape.children) if shape.children else "remove it"
        return f"unknown element <{tag}> in <{parent}>; {remedy}"


_grammar = cache(_Grammar)


def choices(kind: str) -> list[str]:
    return _grammar().choices[kind]


def parse(source: Source) -> Node:
    """The root element. Raises TemplateError if the XML is malformed or breaks the grammar."""
    root = _well_formed(source)
    grammar = _grammar()
    grammar.lower_choices(root, grammar.shapes["template"])
    if not grammar.schema.validate(root):
        error = next(iter(grammar.schema.error_log))  # type: ignore[call-overload]
        element = next((e for e in root.iter() if root.getroottree().getpath(e) == error.path), root)
        raise TemplateError(source.label, error.line, grammar.explain(element, error.message))
    return _node(root, source.label)


def _well_formed(source: Source) -> Any:
    text = source.text

    def refuse(position: int, cause: str) -> TemplateError:
        return TemplateError(source.label, text.count("\n", 0, position) + 1, cause)

    if len(text) > MAX_BYTES:
        raise refuse(0, TOO_LARGE)
    if "\ufffd" in text:
        remedy = 'save it as UTF-8, or name its encoding: <?xml version="1.0" encoding="GBK"?>'
        raise refuse(text.index("\ufffd"), f"has bytes that its encoding does not; {remedy}")
    # The text is already decoded, so the declaration has done its work.
    bare = _DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text)
    if not bare.strip():
        raise refuse(0, "is empty; start with <template>")
    if "<!ENTITY" in text.partition("<template")[0]:
        raise refuse(text.index("<!ENTITY"), "declares an entity, which is never read; write its text in place")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(bare.encode(errors="replace"), parser)
    except etree.XMLSyntaxError:
        error = next(iter(parser.error_log))
        remedies = (remedy for sign, remedy in _SYNTAX_REMEDIES if re.search(sign, error.message))
        symptom = error.message.splitlines()[0].strip()
        cause = f"not well-formed XML ({symptom}); {next(remedies, 'check the < > and quotes here')}"
        raise TemplateError(source.label, error.line, cause) from None
    for entity in root.iter(etree.Entity):
        raise refuse(text.find(str(entity.text)), f"the entity {entity.text} is never read; write its text in place")
    return root


def _node(element: Any, file: str) -> Node:
    attributes = {name: value for name, value in element.items() if not name.startswith("{")}
    children = tuple(_node(child, file) for child in element)
    return Node(element.tag, attributes, (element.text or "").strip(), children, file, element.sourceline)
