"""Finds new locators for a template after its site has changed."""
