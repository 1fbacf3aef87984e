"""The dashboard: a local web page over all the harvests in the working folder."""
