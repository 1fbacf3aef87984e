"""Proposes locators from example values or chosen elements, and writes them into templates."""
