"""Scrapy's `view`, kept away from harvests."""

from scrapy.commands import view

from webharvest.cli.command import ForPlainSpiders


class Command(ForPlainSpiders, view.Command):
    pass
