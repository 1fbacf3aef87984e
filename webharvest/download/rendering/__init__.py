"""Pages that need a browser, with all that it loads going through the downloader."""
