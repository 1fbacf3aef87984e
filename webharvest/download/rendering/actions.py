"""Does what a <page> asks for before it is read: click, type, scroll, and click for more rows."""

from collections.abc import Sequence
from importlib import resources
from typing import Protocol

from parsel import css2xpath
from playwright.async_api import Locator, Page
from playwright.async_api import TimeoutError as NotReadyError

from webharvest.download.rendering.setup import RenderError
from webharvest.template.model import Action, Click, LoadMore, Type

SCRIPT = resources.files("webharvest.download.rendering").joinpath("rows.js").read_text("utf-8")

_CLICK_MILLISECONDS = 2000
# A step may add nothing because the page was still busy with the one before.
_TRIES_AT_THE_END = 2
# Screens that may pass without a new row, in a page that grows and grows.
_MOST_IDLE_SCREENS = 200


class Tab(Protocol):
    page: Page

    async def settle(self, wait_for: str | None = None) -> None:
        """Waits until the page has come to rest, with this element in it."""

    async def call(self, function: str, *arguments: object) -> str | None:
        """The result of a function that our scripts put in the page."""


async def perform(tab: Tab, actions: Sequence[Action], wait_for: str | None) -> list[str]:
    """Runs the actions in order, and returns what to report. `wait_for` must appear after the clicks and the typing."""
    problems = []
    for action in actions:
        if isinstance(action, LoadMore):
            await tab.settle(wait_for)
            problems += await _load_more(tab, action)
        else:
            await _use(tab, action)
    await tab.settle(wait_for)
    return problems


async def _use(tab: Tab, action: Click | Type) -> None:
    is_optional = isinstance(action, Click) and action.optional
    await tab.settle(None if is_optional else action.css)
    control = _visible(tab, action.css)
    if not await control.count():
        if is_optional:
            return
        raise RenderError(f'"{action.css}" is hidden, so it cannot be used; first <click> what shows it')
    if isinstance(action, Click):
        await _click(control)
    elif await control.evaluate("element => element.tagName") == "SELECT":
        await control.select_option(action.text, timeout=_CLICK_MILLISECONDS)
    else:
        await control.fill("", timeout=_CLICK_MILLISECONDS)
        await control.press_sequentially(action.text)
        if action.enter:
            await control.press("Enter")


async def _load_more(tab: Tab, action: LoadMore) -> list[str]:
    rows = (action.rows or "", css2xpath(action.rows) if action.rows else "")
    started = await tab.page.evaluate("`${performance.timeOrigin}`")
    count = await tab.call("__webharvestRows?.count", *rows)
    at_limit = f"{action.written} stopped at its limit of {action.max} loads, and rows may be missing; raise max"
    loads = idle = tries = 0
    while tries < _TRIES_AT_THE_END:
        moved = False
        if action.css is None:
            moved = await tab.call("__webharvestRows?.scroll") == "1"
        elif await (button := _visible(tab, action.css)).count() and await button.is_enabled():
            if loads >= action.max:
                return [at_limit]
            await _click(button)
        elif not (loads or idle or await tab.page.locator(_selector(action.css)).count()):
            problem = (
                f'{action.written} matches nothing; correct it, or add optional="true" if a short list has no button'
            )
            return [] if action.optional else [problem]
        await tab.settle()
        if await tab.page.evaluate("`${performance.timeOrigin}`") != started:
            raise RenderError(f"{action.written} opens another page; use a <follow> for a link or a form")
        before, count = count, await tab.call("__webharvestRows?.count", *rows)
        loads, idle = (loads + 1, 0) if count != before else (loads, idle + 1)
        tries = 0 if moved or count != before else tries + 1
        if loads > action.max or idle > _MOST_IDLE_SCREENS:
            return [at_limit]
    return []


def _selector(css: str) -> str:
    return f"xpath={css2xpath(css)}"


def _visible(tab: Tab, css: str) -> Locator:
    return tab.page.locator(_selector(css)).filter(visible=True).first


async def _click(control: Locator) -> None:
    try:
        await control.click(timeout=_CLICK_MILLISECONDS, no_wait_after=True)
    except NotReadyError:
        # A banner may lie over it.
        await control.dispatch_event("click", timeout=_CLICK_MILLISECONDS)
