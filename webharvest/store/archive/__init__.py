"""The kept pages: every distinct response to each request for a page."""
