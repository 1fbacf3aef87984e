"""A downloader middleware that keeps a crawl of real pages away from the hosts that they name."""

from urllib.parse import urlsplit

from scrapy.exceptions import IgnoreRequest


class LoopbackOnly:
    def process_request(self, request):
        host = urlsplit(request.meta.get("proxy") or request.url).hostname
        if host and host != "localhost" and not host.startswith("127."):
            raise IgnoreRequest("not on loopback")
