"""Proposes a whole template from a few pages, with no example values."""
