"""What the workbench's page sends with a call."""

from typing import Any, Self

import msgspec

from webharvest.errors import ArgumentError


class Place(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A click or a selection in an open page. The last three members are those of a Pointer."""

    key: str
    element: int
    text: str = ""
    offset: int = 0
    selected: bool = False


class ApiRequest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The JSON body of a call. Each call uses only some of the members."""

    name: str = ""
    text: str = ""
    # The open page, the <page> that reads it, and what the link to it carries.
    key: str | None = None
    page_rule: str | None = None
    carried: dict[str, Any] | None = None
    # To open a page, or the link at an element.
    address: str = ""
    keeps_rule: bool = False
    online: bool = False
    element: int = -1
    # To edit: the places that were clicked, the newest last. Or the rule or option, and what it becomes.
    edit: str = ""
    places: tuple[Place, ...] = ()
    rule: str = ""
    value: str = ""
    many: bool = False
    # To propose: whether the page is a list, if the user has said so.
    rows: bool | None = None
    # To save.
    version: str | None = None
    sample: bool = False

    @classmethod
    def of(cls, given: object) -> Self:
        try:
            return msgspec.convert(given, cls)
        except msgspec.ValidationError:
            raise ArgumentError("the workbench cannot read this request; load its page again") from None
