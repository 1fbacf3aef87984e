"""Dates, numbers, and the tables that hold them."""
