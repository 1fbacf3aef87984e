"""Turns a template's XML into its model."""

import hashlib

from lxml import etree

from webharvest.template.model import PageRule, Template


def build(source, find_base, names, environment, *, offline):
    root = etree.fromstring(source.text.encode())
    pages = {page.get("name"): PageRule(page.get("name")) for page in root.iter("page")}
    return Template(source.name, hashlib.sha256(source.text.encode()).hexdigest(), pages)
