"""Servers and runners that tests share."""
