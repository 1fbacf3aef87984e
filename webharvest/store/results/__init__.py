"""Reads the stored results and their history."""
