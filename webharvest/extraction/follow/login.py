"""Fills in a template's <login> form, and checks the response."""

from webharvest.errors import HarvestError, suggest
from webharvest.extraction.error_pages import ShortPage
from webharvest.extraction.follow.forms import form_of, submit, with_controls
from webharvest.extraction.page.document import Document
from webharvest.extraction.records.evaluator import Evaluator
from webharvest.extraction.request_spec import RequestSpec
from webharvest.template.locators import Locator
from webharvest.template.model import Login
from webharvest.web.dom import Element

_SUBMIT_BUTTONS = "input[type=submit], button:not([type]), button[type=submit]"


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
