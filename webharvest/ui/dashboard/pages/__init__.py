"""One module for each page. A page is a function from a `View` to HTML."""
