"""When each page is due for its next visit."""
