"""What depends on how webharvest was installed: where its files are, and how users start it."""

import os
from pathlib import Path

# The package, in a working folder, that holds the user's own settings, pipelines and spiders.
USER_PACKAGE = "myharvest"
# Set in the environment when the program was not started as `scrapy`. Child processes inherit it.
COMMAND_VARIABLE = "WEBHARVEST_COMMAND"

PACKAGE = Path(__file__).parent


def shipped(name: str) -> Path:
    """The folder `templates`, `examples` or `deploy`: inside an installed package, and beside it in a checkout."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parent / name


def command() -> str:
    """The first word of a command line in a hint: `scrapy` or `webharvest`, as the user started this one."""
    return os.environ.get(COMMAND_VARIABLE, "scrapy")
