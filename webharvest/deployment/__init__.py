"""Running on Scrapyd: the egg, the server, and the client that talks to it."""
