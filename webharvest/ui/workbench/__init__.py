"""The local web page on which a template is written by pointing and typing."""
