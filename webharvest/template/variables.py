"""`${WEBHARVEST_...}` in a template."""

import re
from collections.abc import Mapping

from webharvest.template.node import Node

_VARIABLE = re.compile(r"\$\{([^{}]*)\}")


class Variables:
    """Fills in environment variables, and remembers their values as the template's secrets."""

    def __init__(self, environment: Mapping[str, str], *, offline: bool, writes: bool) -> None:
        self._environment = environment
        self._offline = offline
        self._writes = writes
        self.secrets: list[str] = []

    def fill(self, text: str, node: Node) -> str:
        return _VARIABLE.sub(lambda found: self._value(found[1].strip(), node), text)

    def _value(self, name: str, node: Node) -> str:
        if not re.fullmatch(r"WEBHARVEST_\w+", name):
            raise node.error(f"${{{name}}} is not read; only variables that begin with WEBHARVEST_ are, so rename it")
        if name not in self._environment:
            if self._offline or (node.tag == "output" and not self._writes):
                return f"${{{name}}}"
            raise node.error(f"the environment variable {name} is not set; set it with export {name}=...")
        value = self._environment[name]
        if value and value not in self.secrets:
            self.secrets.append(value)
        return value


def refuse_variables(text: str, node: Node) -> str:
    """Returns the text. Raises TemplateError if it has a variable, as its value would be stored and exported."""
    if "${WEBHARVEST_" in text:
        raise node.error(f"a variable in <{node.tag}> would appear in the results; send it in a <header> or <cookie>")
    return text
