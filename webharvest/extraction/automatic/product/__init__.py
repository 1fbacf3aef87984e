"""Finds a shop page's own product, from its structured data and from what it shows."""
