"""The keys that webharvest adds to a request's meta."""

# The Site whose settings apply.
SITE = "webharvest_site"
# On the request for a visit's entry: whether a file is wanted ("only"), welcome ("also") or not ("never").
FILE = "webharvest_file"
# The RequestSpec of an article's next part.
PART = "webharvest_part"
# The Entry that a yielded request stands for.
ENTRY = "webharvest_entry"
# The errback, or its name, that a subclass gave.
ERRBACK = "webharvest_errback"
# The page's Render, if it needs a browser.
RENDER = "webharvest_render"
# On the requests that log in.
LOGIN = "webharvest_login"
# A set to which the HTTP handler adds the task of the transfer, so that the sender can cancel it.
TRANSFERS = "webharvest_transfers"
# The Unix time at which the response was fetched, if it comes from an archive.
FETCHED_AT = "webharvest_fetched_at"
# On a seed's request: True if the response is known to be a sitemap, and False if it may be one.
SITEMAP = "webharvest_sitemap"
# How many bytes of the body to read. The rest is dropped, and is no error.
FIRST_BYTES = "webharvest_first_bytes"
