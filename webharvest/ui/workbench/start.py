"""What the workbench begins with: a template's text, a page to show, and a name."""

import re
from contextlib import suppress
from dataclasses import replace

from webharvest.errors import TemplateError
from webharvest.learning import editing
from webharvest.learning.naming import unused
from webharvest.template.library import Library
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.folder import Folder, Stored, for_editor
from webharvest.ui.workbench.pages import address_of
from webharvest.web.urls import host_of, path_of

BLANK = '<template>\n  <page name="main">\n  </page>\n</template>\n'

_SEED_LINE = re.compile(r"  <seed>[^<{]*</seed>\n")


def first_text(name: str, folder: Folder, library: Library) -> Stored:
    """The user's template of that name, or else the shipped one, or else a blank one."""
    stored = folder.read(name) if name else Stored("", "", None)
    if stored.version:
        return stored
    return replace(stored, text=for_editor(library.source(name).text) if name in library.names() else BLANK)


def first_address(buffer: Buffer) -> str | None:
    """The first sample, or else the first seed. A sample needs no request to the site."""
    with suppress(TemplateError):
        samples = [address_of(example) for example in buffer.template.examples if example.file.is_file()]
        return next(iter([*samples, *buffer.template.seeds]), None)
    return None


def seeded(buffer: Buffer, seed: str) -> str | None:
    """A template that is still blank, with this page as its seed; None for any other."""
    return editing.add_seed(BLANK, seed) if _SEED_LINE.sub("", buffer.text, count=1) == BLANK else None


def name_for(seed: str, library: Library) -> str:
    """An unused template name, from the seed's host or file name."""
    source = path_of(seed).stem if seed.startswith("file:") else host_of(seed).removeprefix("www.").split(".")[0]
    name = re.sub(r"\W+", "_", source).strip("_")[:40]
    return unused(name if name[:1].isalpha() else "pages", library.names())
