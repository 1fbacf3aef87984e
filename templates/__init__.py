"""Installed, this folder is the package webharvest.templates."""
