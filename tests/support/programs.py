"""Real servers from Debian's packages on loopback, and certificates for them."""

import datetime
import ipaddress
import os
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(program, *arguments, port, **popen):
    """Runs a server until the block ends. The block starts when `port` accepts connections."""
    path = shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip(f"{program} is not installed")
    quiet = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([path, *map(str, arguments)], **{**quiet, **popen}) as process:
        try:
            deadline = time.monotonic() + 60
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert process.poll() is None and time.monotonic() < deadline, f"{program} did not start"
                time.sleep(0.02)
            yield process
        finally:
            process.kill()


@dataclass
class Certificate:
    """`path` is a PEM file with the certificate and its key."""

    path: Path
    certificate: x509.Certificate
    key: rsa.RSAPrivateKey

    @property
    def der(self):
        return self.certificate.public_bytes(serialization.Encoding.DER)

    def server_context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_ciphers("DEFAULT:@SECLEVEL=0")
        context.load_cert_chain(self.path)
        return context


def certify(path, issuer=None, *, authority=False, issuer_url=None, bits=2048):
    """A certificate for 127.0.0.1, localhost and site.test. With no issuer it is self-signed."""
    key, now = rsa.generate_private_key(65537, bits), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string(f"CN={path.stem}"), datetime.timedelta(days=1)
    issuer_name, serial = issuer.certificate.subject if issuer else name, x509.random_serial_number()
    builder = x509.CertificateBuilder(issuer_name, name, key.public_key(), serial, now - day, now + day)
    hosts = [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName("localhost"), x509.DNSName("site.test")]
    builder = builder.add_extension(x509.SubjectAlternativeName(hosts), False)
    builder = builder.add_extension(x509.BasicConstraints(authority, None), True)
    if issuer_url:
        method = x509.oid.AuthorityInformationAccessOID.CA_ISSUERS
        entry = x509.AccessDescription(method, x509.UniformResourceIdentifier(issuer_url))
        builder = builder.add_extension(x509.AuthorityInformationAccess([entry]), False)
    certificate, pem = builder.sign(issuer.key if issuer else key, hashes.SHA256()), serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    return Certificate(path, certificate, key)
