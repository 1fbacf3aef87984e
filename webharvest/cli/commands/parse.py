"""Scrapy's `parse`, kept away from harvests."""

from scrapy.commands import parse

from webharvest.cli.command import ForPlainSpiders


class Command(ForPlainSpiders, parse.Command):
    pass
