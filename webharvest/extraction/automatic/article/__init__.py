"""Finds the main text, title, date and authors of any page."""
