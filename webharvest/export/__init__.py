"""Writes the tables of a store as files, databases and a report."""
