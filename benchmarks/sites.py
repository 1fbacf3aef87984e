"""The sites that the benchmarks crawl, and the nginx that serves them on loopback."""

import getpass
import random
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.samples import png

# Name: the Debian package, its folder, and how many copies make the site.
MANUALS = {
    "small": ("gimp-help-ja", "/usr/share/gimp/2.0/help/ja", 10),
    "large": ("python3.11-doc", "/usr/share/doc/python3.11/html", 3),
    "apache": ("apache2-doc", "/usr/share/doc/apache2-doc/manual/en", 4),
    "postgresql": ("postgresql-doc-15", "/usr/share/doc/postgresql-doc-15/html", 3),
}
DETAILS, LISTS, ROWS, DOWNLOADS, HOSTS, PAGES_PER_HOST = 25_000, 15_000, 50, 10_000, 200, 30
WORDS = [
    *("关于", "开展", "安全", "检查", "通知", "お知らせ", "価格", "改定", "年度", "報告"),
    *("city", "council", "notice", "annual", "budget", "water", "road"),
]


def index(hrefs) -> str:
    return "<title>index</title>" + "".join(f'<a class="go" href="{href}">{href}</a>\n' for href in hrefs)


def _words(chance: random.Random, number: int) -> str:
    return " ".join(chance.choices(WORDS, k=number))


def _page(chance: random.Random, content: str) -> str:
    """The content amid about 10 KB of menus and footers, as on a real site."""
    menu = "".join(
        f'<li><a href="/menu/{n}" title="{_words(chance, 2)}">{_words(chance, 2)}</a></li>\n' for n in range(60)
    )
    footer = "".join(f"<div><p>{_words(chance, 25)}</p></div>\n" for _ in range(20))
    head = f'<meta charset="utf-8"><title>{_words(chance, 4)}</title>'
    return f"<!DOCTYPE html><html><head>{head}</head><body><ul>{menu}</ul><main>{content}</main>{footer}</body></html>"


def _date(chance: random.Random) -> str:
    return f"20{chance.randint(10, 26)}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"


def _detail(chance: random.Random, n: int) -> str:
    cells = {
        "number": f"市政发〔2026〕{n}号",
        **{name: _words(chance, 2) for name in ("office", "author", "category")},
        "published": _date(chance),
        "views": chance.randint(1, 99_999),
        "price": f"{chance.randint(1, 999)}.{chance.randint(10, 99)}",
        "phone": f"010-{chance.randint(10**7, 10**8 - 1)}",
    }
    table = "".join(f'<tr><th>{name}</th><td class="{name}">{value}</td></tr>\n' for name, value in cells.items())
    return _page(
        chance, f'<h1>{_words(chance, 6)}</h1><table>{table}</table><p class="summary">{_words(chance, 60)}</p>'
    )


def _list(chance: random.Random, n: int) -> str:
    rows = "".join(
        f'<li class="row"><a href="/item/{n}-{row}.html">{_words(chance, 5)}</a> <span>{_date(chance)}</span> '
        f"<b>{chance.randint(1, 999)}.{chance.randint(10, 99)}</b></li>\n"
        for row in range(ROWS)
    )
    return _page(chance, f"<ul>{rows}</ul>")


def _files(name: str) -> Iterator[tuple[str, str | bytes]]:
    chance = random.Random(1)
    if name in ("details", "lists"):
        make, number = (_detail, DETAILS) if name == "details" else (_list, LISTS)
        yield "index.html", index(f"{n}.html" for n in range(number // 5))
        yield from ((f"{n}.html", make(chance, n)) for n in range(number))
    elif name == "downloads":
        yield "index.html", index(f"{n}.html" for n in range(0, DOWNLOADS, 100))
        for n in range(DOWNLOADS):
            yield f"{n}.png", png(n) + chance.randbytes(4000)
            if n % 100 == 0:
                yield f"{n}.html", "".join(f'<p><img src="{k}.png"></p>' for k in range(n, n + 100))
    elif name == "plain":
        yield from ((f"{n}.html", f"<title>{n}</title>{_words(chance, 330)}") for n in range(PAGES_PER_HOST))
        for images in (1, 1000, 10_000):
            yield f"images-{images}.html", "<div>" + "".join(f'写真 {n}<img src="{n}.png">' for n in range(images))


def build(root: Path, name: str) -> Path:
    """The site's folder, made on first use."""
    folder, done = root / name, root / f"{name}.done"
    if done.exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if name in MANUALS:
        package, source, copies = MANUALS[name]
        if not Path(source).is_dir():
            raise SystemExit(f"{source} is missing: apt-get install {package}")
        for copy in range(copies):
            shutil.copytree(source, folder / str(copy), ignore_dangling_symlinks=True)
        (folder / "index.html").write_text(index(f"{copy}/index.html" for copy in range(copies)))
    elif name == "tenfold":
        for copy in range(10):
            (folder / str(copy)).symlink_to(build(root, "small"))
        (folder / "index.html").write_text(index(f"{copy}/index.html" for copy in range(10)))
    elif name == "huge":
        with (folder / "huge.zip").open("wb") as file:
            file.write(b"PK\x03\x04")
            file.truncate(2**30)
        (folder / "tiny.zip").write_bytes(b"PK\x03\x04")
    for path, content in _files(name):
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    done.touch()
    return folder


@dataclass(frozen=True)
class Server:
    """`http` serves plainly, `https` with gzip, and `cookie` with a session cookie in every response.

    `logged` is the port, on 200 addresses, that writes to `log`.
    """

    http: str
    https: str
    cookie: str
    logged: int
    log: Path
    certificate: Path


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def serve(root: Path, work: Path) -> Iterator[Server]:
    http, https, cookie, logged = (_free_port() for _ in range(4))
    key, certificate, log = work / "key.pem", work / "certificate.pem", work / "access.log"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=benchmark -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    temporary = "".join(f"{kind}_temp_path {work};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (work / "nginx.conf").write_text(f"""
        daemon off; user {getpass.getuser()}; worker_processes 1; pid {work}/nginx.pid;
        events {{ worker_connections 1000; }}
        http {{
            types {{ text/html html; image/png png; application/zip zip; }}
            default_type application/octet-stream; charset utf-8; {temporary}
            root {root}; access_log off; log_not_found off; keepalive_requests 1000000; sendfile on;
            log_format timed '$server_addr $msec $request_time $bytes_sent';
            server {{ listen 127.0.0.1:{http}; }}
            server {{ listen 127.0.0.1:{cookie}; add_header Set-Cookie "PHPSESSID=4f1d7c09b2e8a6531c70; Path=/"; }}
            server {{
                listen 127.0.0.1:{https} ssl; ssl_certificate {certificate}; ssl_certificate_key {key}; gzip on;
            }}
            server {{
                {"".join(f"listen 127.0.0.{n}:{logged};" for n in range(1, HOSTS + 1))}
                access_log {log} timed;
                # A tenth of the hosts take between one and two seconds over a page.
                if ($server_addr ~ "0$") {{ set $limit_rate 1500; }}
            }}
        }}""")
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not nginx:
        raise SystemExit("nginx is missing: apt-get install nginx-light")
    with subprocess.Popen([nginx, "-e", work / "nginx.log", "-c", work / "nginx.conf"]) as process:
        try:
            time.sleep(0.5)
            origins = f"http://127.0.0.1:{http}", f"https://127.0.0.1:{https}", f"http://127.0.0.1:{cookie}"
            yield Server(*origins, logged, log, certificate)
        finally:
            process.terminate()
