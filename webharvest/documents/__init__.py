"""Reads the text of attachments. Start with `reading.read_documents`."""
