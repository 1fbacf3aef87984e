"""What every page gives: its tree, text, links, images and structured data."""
