"""Scrapy's `fetch`, kept away from harvests."""

from scrapy.commands import fetch

from webharvest.cli.command import ForPlainSpiders


class Command(ForPlainSpiders, fetch.Command):
    pass
