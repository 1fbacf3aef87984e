"""Reads a template's records and fields from a page."""
