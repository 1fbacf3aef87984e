"""Applies today's templates to the kept pages.

The past runs are repeated into a draft store, by the same spider, pipelines and finalizing as in a crawl. Only the
downloader is replaced, by the kept pages. The real store then adopts the draft in one transaction.
"""
