"""Finds the rows, the next page and the attachments of a site that has no template of its own."""
