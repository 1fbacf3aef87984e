"""Download handlers: HTTP with its guards and limits, and saved files."""
