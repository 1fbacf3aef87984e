"""The HTML parser and its nodes. This is the only module that imports turbohtml."""

from turbohtml import CData, Comment, Doctype, Element, Namespace, Node, Text, XPath, parse, parse_fragment, unescape
from turbohtml import Document as Tree
from turbohtml.detect import Detection, detect  # Importing this module also registers the whatwg-* codecs.

__all__ = [
    "CData",
    "Comment",
    "Detection",
    "Doctype",
    "Element",
    "Namespace",
    "Node",
    "Text",
    "Tree",
    "XPath",
    "detect",
    "parse",
    "parse_fragment",
    "unescape",
]
