"""Harvest web sites again and again with Scrapy and XML templates."""

__version__ = "0.1.0"
