"""Decides when a page is worth another visit. Touches no disk, network or clock."""
