"""Finalizes a run: finds what was added, changed and removed, and raises alarms."""
