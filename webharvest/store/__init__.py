"""The store is the truth of a harvest; every export is a view of it."""
