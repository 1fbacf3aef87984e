"""Small files and pages, made on the spot."""

import struct
import time
import zlib

PDF = b"%PDF-1.4\n" + bytes(range(256)) * 4


def png(shade=0, width=1, height=1):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = (b"\0" + shade.to_bytes(3, "big") * width) * height
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def links(*hrefs, title="list"):
    return f"<title>{title}</title>" + "".join(f'<a href="{href}">{n}</a>' for n, href in enumerate(hrefs))


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
