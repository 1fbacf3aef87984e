"""Scrapy's `shell`, kept away from harvests."""

from scrapy.commands import shell

from webharvest.command import ForPlainSpiders


class Command(ForPlainSpiders, shell.Command):
    pass
