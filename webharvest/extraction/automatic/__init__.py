"""Reads articles, products and lists from pages for which nobody has written locators."""
