"""URLs as a browser reads and writes them, by the WHATWG URL Standard.

Except for `resolve`, the functions expect a URL that `resolve` gave.
"""

import os
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote_from_bytes, unquote, unquote_to_bytes

import can_ada

from webharvest.web.charsets import encode

if TYPE_CHECKING:
    from tldextract import TLDExtract

FETCHABLE = ("http:", "https:", "file:")

_IMAGES = "apng avif bmp gif heic heif ico jfif jp2 jpe jpeg jpg jxl png svg svgz tif tiff webp"
_OTHER_FILES = """
    pdf ps eps djvu epub mobi azw3 chm xps ofd caj ceb xdw
    doc docx docm dot dotx rtf odt wps wpt jtd hwp hwpx
    xls xlsx xlsm xlsb xlt xltx ods et ett csv tsv txt parquet mdb accdb sqlite
    ppt pptx pptm pps ppsx odp odg dps vsd vsdx dwg dxf psd xcf kml kmz gpx ics vcf eml
    zip rar 7z gz tgz bz2 tbz2 xz txz zst tar lzh lha cab iso torrent
    exe msi msix dmg pkg deb rpm apk ipa jar whl appimage bin
    mp3 wav wma flac ogg oga opus m4a aac mid midi
    mp4 m4v mov avi wmv mkv webm ogv flv mpg mpeg 3gp rm rmvb swf
    ttf otf woff woff2
"""
_IMAGE_EXTENSIONS = frozenset(_IMAGES.split())
_DOCUMENT_EXTENSIONS = _IMAGE_EXTENSIONS.union(_OTHER_FILES.split())
# Pages named like files: a wiki's `File:Map.png` in any language, a code host's viewer, a CGI program.
_PAGE_LIKE_FILE = re.compile(
    r"/(?:wiki|index\.php)/[^/:]+:[^/]*$|/(?:File|Image):[^/]*$|^/[^/]+/.+?/blob/[^/]+/.|/cgi(?:-bin)?/[^.]+\.exe$"
)
_QUERY_IS_LEGACY = (*FETCHABLE, "ftp:")
_REFUSED_PUNCTUATION = rb"[\]^`{|}"
_C0_OR_SPACE = "".join(map(chr, range(0x21)))
_NO_TABS_OR_NEWLINES = str.maketrans("", "", "\t\n\r")
_PUNYCODE = re.compile("(?<=xn)(?=--)", re.IGNORECASE)
_MASK = "0masked0"
_SURROGATE = re.compile("[\ud800-\udfff]")
_AUTHORITY = re.compile(r"([^:/?#]+://)(?:([^/?#]*)@)?((\[[^\]]*\]|[^:/?#]*)(?::\d+)?)")


def resolve(href: str, base: str | None = None, encoding: str = "utf-8") -> str | None:
    """The absolute URL that a browser makes of `href` on a page at `base`, or None if there is none.

    The path is always encoded as UTF-8, and the query in the page's `encoding`.
    """
    try:
        url = can_ada.parse(href) if base is None else _parsed_base(base) + href
    except ValueError:
        return _resolve_unchecked_punycode(href, base, encoding)
    except TypeError:  # how can_ada refuses half of a surrogate pair, which a JSON page can hold
        mended = _SURROGATE.sub("\ufffd", href)
        return resolve(mended, base, encoding) if mended != href else None
    if "?" in href and not href.isascii() and url.protocol in _QUERY_IS_LEGACY:
        written = href.strip(_C0_OR_SPACE).translate(_NO_TABS_OR_NEWLINES)
        if query := written.partition("#")[0].partition("?")[2]:
            url.search = "?" + _encoded_query(query, encoding)
    resolved = url.href
    if ("^" in resolved or "|" in resolved) and url.protocol in FETCHABLE:
        # Ada leaves both in a path. The standard now escapes the first, and Chromium both.
        url.pathname = url.pathname.replace("^", "%5E").replace("|", "%7C")
        return url.href
    return resolved


def _resolve_unchecked_punycode(href: str, base: str | None, encoding: str) -> str | None:
    """The standard now takes an ASCII host as it is, while Ada refuses `xn--` labels that do not decode."""
    if not href.isascii() or not _PUNYCODE.search(f"{href} {base}"):
        return None
    url = resolve(_PUNYCODE.sub(_MASK, href), base and _PUNYCODE.sub(_MASK, base), encoding)
    return url and url.replace(_MASK, "")


def _encoded_query(query: str, encoding: str) -> str:
    # A character's second byte may look like punctuation that strict servers refuse. Escaped, it is the same byte.
    unescaped = [byte for byte in range(0x21, 0x7F) if byte not in _REFUSED_PUNCTUATION or chr(byte) in query]
    return quote_from_bytes(encode(query, encoding, b"%%26%%23%d%%3B"), bytes(unescaped))


@lru_cache(maxsize=64)
def _parsed_base(base: str) -> can_ada.URL:
    return can_ada.parse(base)


def without_fragment(url: str) -> str:
    return url.partition("#")[0]


def host_of(url: str) -> str:
    """The host name without its port; empty for a URL that has none, such as a `file:` URL."""
    return found[4] if (found := _AUTHORITY.match(url)) else ""


def origin_of(url: str) -> str:
    """`scheme://host[:port]`; only `scheme:` for a URL such as `mailto:`."""
    return found[1] + found[3] if (found := _AUTHORITY.match(url)) else url[: url.find(":") + 1]


def plain_twin(origin: str) -> str:
    """The same origin with http. Credentials that were meant for it may also go to the https one."""
    return origin.replace("https:", "http:", 1)


def split_credentials(url: str) -> tuple[str, tuple[str, str] | None]:
    """The URL without its userinfo, and the decoded user and password if it had any."""
    if "@" not in url or not (found := _AUTHORITY.match(url)) or found[2] is None:
        return url, None
    user, _, password = found[2].partition(":")
    return found[1] + url[found.start(3) :], (unquote(user), unquote(password))


@lru_cache(maxsize=4096)
def registered_domain(host: str) -> str:
    """The domain that someone registered: `example.co.jp` for `www.example.co.jp`. An address is its own domain."""
    if "." not in host or host[-1].isdigit():
        return host
    parts = _suffix_splitter()(host)
    if not parts.suffix:
        # The Public Suffix List's default rule: an unlisted last label, as in an intranet, is a suffix.
        return ".".join(host.rstrip(".").split(".")[-2:])
    return parts.top_domain_under_public_suffix or host


@lru_cache(maxsize=4096)
def is_top_level_domain(label: str) -> bool:
    """Whether public host names end in this label, as they do in `org` and do not in `txt`."""
    # Some countries list only their second level, as in co.za.
    return bool(_suffix_splitter()(f"co.{label}").suffix)


@cache
def _suffix_splitter() -> "TLDExtract":
    from tldextract import TLDExtract

    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)


def is_document(url: str) -> bool:
    """Whether the extension names a file to download, images included, rather than a page to read."""
    return _names_file(url, _DOCUMENT_EXTENSIONS)


def is_image(url: str) -> bool:
    """Whether the extension names an image."""
    return _names_file(url, _IMAGE_EXTENSIONS)


def _names_file(url: str, extensions: frozenset[str]) -> bool:
    address = url.partition("#")[0].partition("?")[0].partition(";")[0]
    if address.rpartition(".")[2].lower() not in extensions or not (found := _AUTHORITY.match(address)):
        return False
    path = address[found.end() :]
    return bool(path) and not _PAGE_LIKE_FILE.search(path)


def path_of(url: str) -> Path:
    """The file that a `file:` URL names, even if that name is not UTF-8."""
    path = os.fsdecode(unquote_to_bytes(can_ada.parse(url).pathname))
    # On Windows, /C:/a is on a drive and //server/share/a is on the network.
    return Path(path.removeprefix("/") if os.name == "nt" and not path.startswith("//") else path)


def file_url(path: Path | str) -> str:
    """The URL of an absolute path, spelled as `resolve` spells a link that gives the file's name as it is."""
    text = str(path).replace(os.sep, "/")
    start = "file:////" if os.name == "nt" and text.startswith("//") else "file:///"
    return start + quote_from_bytes(os.fsencode(text.lstrip("/")), "/!$&'()*+,:;=@[]")


def canonical_file_url(url: str) -> str:
    """The one spelling that `file_url` gives to the file, however a link escaped it and whatever query it added."""
    # A saved page's `//cdn.example/a.png` is a file on another machine, not `/a.png` on this one.
    return without_fragment(url) if host_of(url) else file_url(path_of(url))


def form_encode(pairs: Iterable[tuple[str, str]], encoding: str = "utf-8") -> str:
    """Names and values as a browser submits a form on a page in that encoding."""

    def escaped(text: str) -> str:
        return quote_from_bytes(encode(text, encoding), " *").replace("~", "%7E").replace(" ", "+")

    return "&".join(f"{escaped(name)}={escaped(value)}" for name, value in pairs)
