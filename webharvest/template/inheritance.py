"""`extends`: lays one template over another."""

from dataclasses import replace

from webharvest.errors import suggest
from webharvest.template.locators import LOCATOR_NAMES
from webharvest.template.node import Node
from webharvest.template.steps import STEP_NAMES

_MERGED = frozenset({"tuning", "revisit", "output", "login", "links", "images", "page", "record", "field"})
_NAMED = frozenset({"page", "record", "field", "header", "cookie", "setting", "param"})


def extend(base: Node, derived: Node) -> Node:
    """The derived template merged over its base, without the base's examples."""
    merged = _merge(replace(base, children=tuple(c for c in base.children if c.tag != "example")), derived)
    # A seed takes the first page that fits, so a new entry page goes before the base's catch-all.
    inherited = {page.name for page in base.all("page")}
    pages = merged.all("page")
    reached = {f.get("page") for page in pages for f in page.all("follow") if f.get("page") != page.name}
    entries = {p.name for p in pages if p.name not in inherited and (p.get("url") or p.name not in reached)}
    ordered = sorted(merged.children, key=lambda child: not (child.tag == "page" and child.name in entries))
    return replace(merged, children=tuple(ordered))


def _identity(node: Node) -> tuple[str, str | None]:
    return node.tag, node.name if node.tag in _NAMED else node.get("page") if node.tag == "follow" else None


def _merge(base: Node, derived: Node) -> Node:
    attributes, inherited = dict(base.attributes), list(base.children)
    if LOCATOR_NAMES & {*derived.attributes, *(child.tag for child in derived.children)}:
        # Fallbacks and steps were written for the locator that is being replaced.
        attributes = {name: value for name, value in attributes.items() if name not in LOCATOR_NAMES}
        inherited = [child for child in inherited if child.tag not in {*LOCATOR_NAMES, *STEP_NAMES, "or"}]
    waiting = list(derived.children)
    children = []
    for child in inherited:
        own = [other for other in derived.children if _identity(other) == _identity(child)]
        if not own or child.tag in {*STEP_NAMES, "or"}:
            children.append(child)
        elif child.tag in _MERGED and own[0] in waiting:
            waiting.remove(own[0])
            if not own[0].flag("remove"):
                children.append(_merge(child, own[0]))
    for child in waiting:
        if child.flag("remove"):
            names = [other.name for other in base.all(child.tag)]
            remedy = suggest(child.name, names) if names else "delete this line"
            raise child.error(f'there is no {child.tag} "{child.name}" to remove; {remedy}')
    return replace(derived, attributes={**attributes, **derived.attributes}, children=(*children, *waiting))
