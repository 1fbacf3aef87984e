"""Builds what a template says about fetching: <tuning>, <revisit>, <login> and rendering."""

import re
from dataclasses import replace
from datetime import UTC, datetime

from webharvest.template.locators import css_locator, locators_of
from webharvest.template.model import DAY, HOUR, Action, Boost, Click, LoadMore, Login, Render, Revisit, Tuning, Type
from webharvest.template.node import Node
from webharvest.template.variables import Variables, refuse_variables
from webharvest.web.proxies import proxy_url

_UNITS = {"ms": 0.001, "": 1, "s": 1, "m": 60, "min": 60, "h": HOUR, "d": DAY, "w": 7 * DAY}
_ACTIONS = ("click", "type", "scroll", "load-more")
_MOST_LOADS = 100
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def seconds_of(node: Node, attribute: str, *, above_zero: bool = True) -> float | None:
    if (written := node.get(attribute)) is None:
        return None
    number = written.lower().rstrip(" msinhdw")
    unit = written.lower().removeprefix(number).strip()
    if node.tag in ("revisit", "alert") and not unit:
        raise node.error(f'{attribute}="{written}" has no unit; write {written}m, {written}h or {written}d')
    if above_zero and not float(number):
        raise node.error(f'{attribute}="{written}" is no time at all; write one above 0')
    return float(number) * _UNITS[unit]


def tuning_of(node: Node | None, variables: Variables) -> Tuning:
    if node is None:
        return Tuning()

    def one_line(text: str, place: Node) -> str:
        filled = variables.fill(re.sub(r"\s*\n\s*", " ", text), place).strip()
        if re.search(r"[\r\n\0]", filled):
            raise place.error(f"a variable in <{place.tag}> holds a line break; set it to one line")
        return filled

    def pairs(tag: str) -> dict[str, str]:
        for name, child in node.named(tag).items():
            if not _TOKEN.fullmatch(name):
                raise child.error(f'"{name}" cannot name a {tag}; write it without spaces, ":" or "="')
        return {name: one_line(child.value, child) for name, child in node.named(tag).items()}

    proxy = one_line(node.get("proxy") or "", node)
    if proxy and "${" not in proxy:
        try:
            proxy = proxy_url(proxy)
        except ValueError as error:
            raise node.error(f"the proxy {error}") from None
    return Tuning(
        delay=seconds_of(node, "delay", above_zero=False),
        concurrency=node.integer("concurrency"),
        timeout=seconds_of(node, "timeout"),
        retries=node.integer("retries"),
        user_agent=one_line(node.get("user-agent") or "", node) or None,
        proxy=proxy or None,
        verify=node.flag("verify"),
        legacy_tls=node.flag("legacy-tls"),
        headers=pairs("header"),
        cookies=pairs("cookie"),
        settings={name.upper(): value for name, value in pairs("setting").items()},
    )


def render_of(node: Node | None, inherited: Render | None) -> Render | None:
    """How to render, or None for a plain fetch. `wait-for` or an action alone turns rendering on."""
    actions = tuple(_action(child) for child in node.children if child.tag in _ACTIONS) if node else ()
    if node is None or (node.flag("render") is None and node.get("wait-for") is None and not actions):
        return inherited
    if node.flag("render") is False:
        if actions:
            raise node.error('clicking, typing and scrolling need a browser; remove render="false"')
        return None
    return Render(_element_selector(node, "wait-for") or (inherited.wait_for if inherited else None), actions)


def _action(node: Node) -> Action:
    css, optional = _element_selector(node, "css"), bool(node.flag("optional"))
    if node.tag == "click":
        return Click(css or "", optional)
    if node.tag == "type":
        return Type(css or "", refuse_variables(node.attributes["text"], node), bool(node.flag("enter")))
    return LoadMore(css, _element_selector(node, "rows"), node.integer("max") or _MOST_LOADS, optional)


def _element_selector(node: Node, attribute: str) -> str | None:
    if css_locator(node, attribute) and "::" in node.attributes[attribute]:
        raise node.error(f"{attribute} takes an element; leave out ::text and ::attr()")
    return node.get(attribute)


def revisit_of(node: Node | None, inherited: Revisit) -> Revisit:
    if node is None:
        return inherited
    low, high, every = (seconds_of(node, name) for name in ("min", "max", "every"))
    if low and high and low > high:
        raise node.error(f'min="{node.get("min")}" is longer than max="{node.get("max")}"; swap them')
    # A bound that is given moves the inherited one out of its way, and ends an inherited fixed interval.
    return replace(
        inherited,
        min=low or min(inherited.min, high or inherited.min),
        max=high or max(inherited.max, low or 0),
        every=every or (None if low or high else inherited.every),
        importance=float(node.get("importance") or inherited.importance),
        budget=float(node.attributes["budget"]) if "budget" in node.attributes else inherited.budget,
        boosts=(*inherited.boosts, *map(_boost, node.all("boost"))),
    )


def _boost(node: Node) -> Boost:
    def moment(attribute: str) -> float:
        written = node.attributes[attribute].strip()
        try:
            found = datetime.fromisoformat(written)
        except ValueError:
            remedy = "write 2026-11-03 or 2026-11-03T20:00+09:00"
            raise node.error(f'{attribute}="{written}" is no date; {remedy}') from None
        whole_day = attribute == "to" and len(written) <= len("2026-11-03")
        return found.replace(tzinfo=found.tzinfo or UTC).timestamp() + (DAY if whole_day else 0)

    if moment("from") >= moment("to"):
        raise node.error('the boost ends before it begins; swap "from" and "to"')
    return Boost(float(node.attributes["factor"]), moment("from"), moment("to"))


def login_of(node: Node | None, variables: Variables) -> Login | None:
    if node is None:
        return None
    url = node.whole_url(refuse_variables(node.attributes["url"], node))
    if not node.all("param"):
        raise node.error('<login> has nothing to fill in; add <param name="user">${WEBHARVEST_USER}</param>')
    checks = {}
    for tag in ("success", "failure"):
        checks[tag] = locators_of(check) if (check := node.one(tag)) else ()
        if check and not checks[tag]:
            raise check.error(f'<{tag}> has no locator; name what the page then shows, as in css="a.logout"')
    params = tuple((param.name, variables.fill(param.value, param)) for param in node.all("param"))
    return Login(url, css_locator(node, "form"), params, checks["success"], checks["failure"])
