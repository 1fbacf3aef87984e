"""Turns one page into items. Touches no disk, network or clock."""
