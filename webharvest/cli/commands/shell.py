"""Scrapy's `shell`, kept away from harvests."""

from scrapy.commands import shell

from webharvest.cli.command import ForPlainSpiders


class Command(ForPlainSpiders, shell.Command):
    pass
