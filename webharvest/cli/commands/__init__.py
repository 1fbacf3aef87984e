"""Project commands. Scrapy imports every module here on every run, so each imports its work inside `run`."""
