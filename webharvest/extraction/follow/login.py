"""Fills in a template's <login> form, and checks the response."""

import re
from urllib.parse import parse_qsl, urlsplit

from webharvest.errors import HarvestError, suggest
from webharvest.extraction.error_pages import ShortPage
from webharvest.extraction.follow.forms import form_of, submit, with_controls
from webharvest.extraction.page.document import Document
from webharvest.extraction.records.evaluator import Evaluator
from webharvest.extraction.request_spec import RequestSpec
from webharvest.template.locators import Locator
from webharvest.template.model import Login
from webharvest.web.dom import Element
from webharvest.web.urls import resolve

_SUBMIT_BUTTONS = "input[type=submit], button:not([type]), button[type=submit]"
_LOGOUT = re.compile(
    r"[/=?_](?:(?:log|sign)[-_]?o(?:ut|ff)|abmelden|deconnexion)(?:\.\w+|/)?(?:$|[?&;#]|=)", re.IGNORECASE
)


def submission(document: Document, login: Login) -> RequestSpec:
    """The request that logs in, which holds the secrets. Raises HarvestError if the page has no such form."""
    form = _form(document, login)
    params = list(login.params)
    # Pressing Enter sends the first button's name, which some servers look for.
    buttons = form.select(_SUBMIT_BUTTONS)
    if buttons and (name := buttons[0].attr("name")) and not {b.attr("name") for b in buttons} & dict(params).keys():
        params.append((name, buttons[0].attr("value") or ""))
    # A form without a method is sent by its script, and a password does not belong in a URL.
    return submit(document, form, params, method=form.attr("method") or "post")


def logged_in(document: Document, login: Login) -> bool:
    """Whether the answer shows <success> and not <failure>. With neither, whether it no longer asks for a password."""
    if not login.success and not login.failure:
        return not document.select("input[type=password]")
    return not shows(document, login.failure, "login") and (
        not login.success or shows(document, login.success, "login")
    )


def asks_for_login(document: Document, login: Login) -> bool:
    """Whether the page has the login's inputs and little else, or has them and lacks what <success> names."""
    names = {element.attr("name") for element in document.select("input[name]")}
    if not document.select("input[type=password i]") or not names >= {name for name, _ in login.params[:2]}:
        return False
    return not shows(document, login.success, "login") if login.success else ShortPage.of(document) is not None


def is_login_page(url: str, login: Login) -> bool:
    """Sites add parameters, such as the page to return to."""
    given, wanted = urlsplit(url), urlsplit(login.url)
    same_path = given.path.partition(";")[0].rstrip("/") == wanted.path.rstrip("/")
    return same_path and given.netloc == wanted.netloc and {*parse_qsl(wanted.query)} <= {*parse_qsl(given.query)}


def login_links(document: Document, login: Login) -> frozenset[str]:
    """The words of the links to the login page. There are none if that is the front page, which every page links."""
    wanted = urlsplit(login.url)
    if wanted[2:4] == ("/", ""):
        return frozenset()
    name = wanted.path.rstrip("/").rpartition("/")[2]
    named = (anchor for anchor in document.select("a[href]") if name in (anchor.attr("href") or ""))
    urls = ((anchor, document.resolve(anchor.attr("href") or "")) for anchor in named)
    return frozenset(anchor.text.strip() for anchor, url in urls if url and resolve(url) and is_login_page(url, login))


def logs_out(url: str) -> bool:
    """Whether a request for the URL would end the session, to judge by its name."""
    return bool(_LOGOUT.search(url))


def shows(document: Document, locators: tuple[Locator, ...], what: str) -> bool:
    """Whether any locator matches. A JSON `false` is no match."""
    evaluator = Evaluator(document)
    found = (match for locator in locators for match in evaluator.locate(locator, document, what))
    return any(getattr(match, "value", True) is not False for match in found)


def _form(document: Document, login: Login) -> Element:
    if login.form:
        if form := next(filter(None, map(form_of, Evaluator(document).locate(login.form, document, "login"))), None):
            return form
        raise HarvestError(f"{login.url}: the login page has no {login.form.written}; correct the selector")
    whole = map(with_controls, document.select("form"))
    forms = {form: {element.attr("name") or "" for element in form.select("[name]")} for form in whole}
    wanted = dict(login.params).keys()
    # A form for new users has the same inputs, and more.
    best = max(forms, key=lambda form: (len(forms[form] & wanted), -len(forms[form])), default=None)
    if best is None:
        raise HarvestError(f"{login.url}: the login page has no form; correct the url, or send a <cookie> instead")
    if not forms[best] & wanted:
        name, inputs = login.params[0][0], sorted(set().union(*forms.values()))
        raise HarvestError(f'{login.url}: no form on the login page has an input "{name}"; {suggest(name, inputs)}')
    return best
