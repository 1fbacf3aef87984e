"""Full-text search over a harvest. Start with `query.search`."""
