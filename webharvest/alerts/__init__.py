"""Tells people what a run has found, by the <alert> rules of its templates."""
