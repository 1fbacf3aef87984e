"""The `webharvest` command: `scrapy` with this project's settings, in any folder."""

import os


def main() -> None:
    from scrapy.cmdline import execute

    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "webharvest.settings")
    execute()


if __name__ == "__main__":
    main()
