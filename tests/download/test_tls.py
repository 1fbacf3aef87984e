"""Old and badly set up TLS servers."""

import ctypes
import socket
import socketserver
import ssl
import subprocess
import threading
import warnings

import pytest

from tests.support.programs import certify
from tests.support.samples import links
from tests.support.site import Reply

ONE_TRY = {"RETRY_TIMES": 0, "ROBOTSTXT_OBEY": 0}


@pytest.fixture
def root(project):
    root = certify(project.home / "root.pem", authority=True)
    project.env["SSL_CERT_FILE"] = str(root.path)
    return root


@pytest.fixture(scope="module")
def dh_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dh")
    for bits, group in ((1024, "dh_1024_160"), (2048, "ffdhe2048")):
        make = ["openssl", "genpkey", "-genparam", "-algorithm", "DH", "-pkeyopt", f"group:{group}"]
        subprocess.run([*make, "-out", folder / f"{bits}.pem"], check=True, capture_output=True)
    return {bits: str(folder / f"{bits}.pem") for bits in (1024, 2048)}


@pytest.fixture
def server(project, root, make_site, dh_files):
    """Makes a site that offers only these ciphers, on TLS 1.2 or another version."""
    usual = certify(project.home / "site.pem", root)

    def make(ciphers="DEFAULT", version=ssl.TLSVersion.TLSv1_2, dh=None, certificate=usual):
        context = certificate.server_context()
        context.set_ciphers(f"{ciphers}:@SECLEVEL=0")
        with warnings.catch_warnings(action="ignore"):
            context.minimum_version = context.maximum_version = version
        if dh:
            context.load_dh_params(dh_files[dh])
        site = make_site(tls=context)
        site["/"] = links()
        return site.url()

    return make


def errors(project):
    return {row["url"]: row["reason"] for row in project.rows("errors")}


def test_what_chromium_accepts_is_accepted(project, root, server):
    urls = [
        server(version=ssl.TLSVersion.TLSv1_3),
        server("AES128-GCM-SHA256"),
        server("AES128-SHA"),
        server("ECDHE-RSA-AES256-SHA"),
        server("DHE-RSA-AES128-GCM-SHA256:AES128-SHA", dh=1024),
        server("DHE-RSA-AES128-GCM-SHA256", dh=2048),
        server(certificate=certify(project.home / "short.pem", root, bits=1024)),
    ]
    project.crawl(seeds=" ".join(urls), settings=ONE_TRY)
    assert (errors(project), sorted(project.column("pages", "url"))) == ({}, sorted(urls))


class WithoutSecureRenegotiation(socketserver.BaseRequestHandler):
    """Answers through GnuTLS, because OpenSSL cannot be made to leave out RFC 5746."""

    def handle(self):
        tls, session, credentials, pem = (
            ctypes.CDLL("libgnutls.so.30"),
            ctypes.c_void_p(),
            ctypes.c_void_p(),
            self.server.pem,
        )
        server = pem_format = certificate = 1
        tls.gnutls_init(ctypes.byref(session), server)
        tls.gnutls_certificate_allocate_credentials(ctypes.byref(credentials))
        tls.gnutls_certificate_set_x509_key_file(credentials, pem, pem, pem_format)
        tls.gnutls_credentials_set(session, certificate, credentials)
        tls.gnutls_priority_set_direct(session, b"NORMAL:-VERS-TLS1.3:%DISABLE_SAFE_RENEGOTIATION", None)
        tls.gnutls_transport_set_int2(session, self.request.fileno(), self.request.fileno())
        if tls.gnutls_handshake(session) == 0:
            answer = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 10\r\n\r\n<title>old"
            tls.gnutls_record_recv(session, ctypes.create_string_buffer(4096), ctypes.c_size_t(4096))
            tls.gnutls_record_send(session, answer, ctypes.c_size_t(len(answer)))


def test_a_server_without_secure_renegotiation_is_accepted(project, root):
    strict = ssl.create_default_context(cafile=root.path)
    strict.options &= ~0x4
    with socketserver.TCPServer(("127.0.0.1", 0), WithoutSecureRenegotiation) as server:
        server.pem = bytes(certify(project.home / "site.pem", root).path)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            with socket.create_connection(server.server_address) as plain, pytest.raises(ssl.SSLError, match="UNSAFE"):
                strict.wrap_socket(plain, server_hostname="127.0.0.1")
            project.crawl(seeds=f"https://127.0.0.1:{server.server_address[1]}/", settings=ONE_TRY)
        finally:
            server.shutdown()
    assert project.column("pages", "title") == ["old"]


def test_an_older_server_needs_its_own_template_and_is_still_checked(project, server):
    forged = certify(project.home / "forged.pem")
    old = [server(version=ssl.TLSVersion.TLSv1), server("DHE-RSA-AES128-SHA", dh=1024)]
    untrusted, unnamed = server(version=ssl.TLSVersion.TLSv1, certificate=forged), server(version=ssl.TLSVersion.TLSv1)
    hosts = " ".join(url[8:-1] for url in (*old, untrusted))
    project.template("old", f'<template extends="site" hosts="{hosts}"><tuning legacy-tls="true"/></template>')
    weak = server("DHE-RSA-AES128-SHA", dh=1024)

    project.crawl(seeds=" ".join([*old, untrusted, unnamed, weak]), settings=ONE_TRY)

    assert sorted(project.column("pages", "url")) == sorted(old)
    reasons = errors(project)
    assert reasons[untrusted].startswith("bad certificate (self-signed")
    assert all('set <tuning legacy-tls="true">' in reasons[url] for url in (unnamed, weak))


def test_a_missing_intermediate_is_downloaded_but_never_trusted(project, root, server, site):
    def chain(name, top):
        middle = certify(project.home / f"{name}.pem", top, authority=True, issuer_url=site.url(f"/{name}-top.cer"))
        site[f"/{name}.cer"], site[f"/{name}-top.cer"] = Reply(middle.der), Reply(top.der)
        return server(certificate=certify(project.home / "leaf.pem", middle, issuer_url=site.url(f"/{name}.cer")))

    good, forged = chain("good", root), chain("forged", certify(project.home / "other.pem", authority=True))
    settings = {**ONE_TRY, "WEBHARVEST_PRIVATE_HOSTS": site.origin[7:]}
    project.crawl(seeds=f"{good} {forged}", settings=settings)
    assert project.column("pages", "url") == [good]
    assert errors(project)[forged].startswith("bad certificate") and "/forged-top.cer" in site.paths()

    site.hits.clear()
    project.crawl(seeds=good, settings=ONE_TRY, out=project.home / "guarded", status=1)
    assert site.hits == []


@pytest.mark.parametrize(
    ("settings", "accepted"),
    [
        ({"DOWNLOAD_TLS_MIN_VERSION": "TLSv1.3"}, ["1.3"]),
        ({"DOWNLOAD_TLS_MIN_VERSION": "TLSv1.0"}, ["1.0", "1.2", "1.3"]),
        ({"DOWNLOAD_TLS_MAX_VERSION": "TLSv1.2"}, ["1.2"]),
        ({"DOWNLOADER_CLIENT_TLS_CIPHERS": "ECDHE+AESGCM"}, ["1.3"]),
    ],
)
def test_scrapys_tls_settings_apply(project, server, settings, accepted):
    versions = {"1.0": ssl.TLSVersion.TLSv1, "1.2": ssl.TLSVersion.TLSv1_2, "1.3": ssl.TLSVersion.TLSv1_3}
    urls = {server("AES128-SHA", version): name for name, version in versions.items()}
    project.crawl(seeds=" ".join(urls), settings=ONE_TRY | settings)
    assert sorted(urls[url] for url in project.column("pages", "url")) == accepted
