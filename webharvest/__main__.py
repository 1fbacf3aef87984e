"""The `webharvest` command: `scrapy` with this project's settings, in any folder."""

import os

from webharvest.installation import COMMAND_VARIABLE


def main() -> None:
    from scrapy.cmdline import execute

    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "webharvest.settings")
    os.environ[COMMAND_VARIABLE] = "webharvest"
    execute()


if __name__ == "__main__":
    main()
