"""Which TLS a site may use. By default that is what Chromium accepts, and certificates are checked."""

import ssl
import warnings
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from scrapy.settings import BaseSettings

from webharvest.errors import ArgumentError

if TYPE_CHECKING:
    from cryptography import x509

# `browser` has Chromium's ciphers. `dhe` adds strong Diffie-Hellman, for servers that know nothing else; it is only
# tried second, because a server that has both may choose a weak Diffie-Hellman key. `legacy` is all that OpenSSL has.
Profile = Literal["browser", "dhe", "legacy"]

_BROWSER = "ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE-RSA-AES128-SHA:ECDHE-RSA-AES256-SHA:kRSA+AESGCM:AES128-SHA:AES256-SHA"
_CIPHERS = {"browser": f"{_BROWSER}:@SECLEVEL=1", "dhe": "DEFAULT:@SECLEVEL=2", "legacy": "ALL:!aNULL:@SECLEVEL=0"}
_VERSIONS = {"TLSv1.0": "TLSv1", "TLSv1.1": "TLSv1_1", "TLSv1.2": "TLSv1_2", "TLSv1.3": "TLSv1_3"}
# Accepts servers without RFC 5746. Python names it OP_LEGACY_SERVER_CONNECT from 3.12.
_LEGACY_SERVER_CONNECT = 0x4


class TlsContexts:
    """Makes each SSLContext when it is first needed. Raises ArgumentError for a TLS setting that is not valid."""

    def __init__(self, settings: BaseSettings) -> None:
        self._lowest, self._highest = (_version(settings, f"DOWNLOAD_TLS_{end}_VERSION") for end in ("MIN", "MAX"))
        if self._lowest and self._highest and self._lowest > self._highest:
            raise ArgumentError("DOWNLOAD_TLS_MIN_VERSION is above DOWNLOAD_TLS_MAX_VERSION; swap them")
        self._ciphers = given if (given := settings["DOWNLOADER_CLIENT_TLS_CIPHERS"]) != "DEFAULT" else None
        self._contexts: dict[tuple[Profile, bool], ssl.SSLContext] = {}
        self._intermediates: set[bytes] = set()
        if self._ciphers:
            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers(self._ciphers)
            except ssl.SSLError:
                remedy = "give an OpenSSL cipher list"
                raise ArgumentError(f'DOWNLOADER_CLIENT_TLS_CIPHERS "{given}" names no cipher; {remedy}') from None

    def get(self, profile: Profile, *, verify: bool) -> ssl.SSLContext:
        if (profile, verify) not in self._contexts:
            self._contexts[profile, verify] = self._make(profile, verify)
        return self._contexts[profile, verify]

    def add_intermediates(self, content: bytes) -> list[bytes]:
        """Lets the certificates in a DER, PEM or PKCS #7 file complete a server's chain, and returns them as DER.

        They are not trusted: a chain must still end at a trusted authority, and self-issued ones are left out.
        """
        from cryptography import x509
        from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

        readers = (x509.load_pem_x509_certificates, pkcs7.load_der_pkcs7_certificates)
        found = []
        for read in (lambda der: [x509.load_der_x509_certificate(der)], *readers):
            with suppress(ValueError):
                found += [each.public_bytes(Encoding.DER) for each in read(content) if _is_intermediate(each)]
        if new := set(found) - self._intermediates:
            self._intermediates |= new
            for context in self._contexts.values():
                context.load_verify_locations(cadata=b"".join(new))
        return found

    def _make(self, profile: Profile, verify: bool) -> ssl.SSLContext:
        import certifi

        # Not create_default_context: from Python 3.13 it is stricter than browsers, and trusts a partial chain.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.options |= _LEGACY_SERVER_CONNECT
        usual = ssl.TLSVersion.TLSv1 if profile == "legacy" else ssl.TLSVersion.TLSv1_2
        lowest = self._lowest or min(usual, self._highest or usual)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            context.minimum_version = lowest
            context.maximum_version = self._highest or ssl.TLSVersion.MAXIMUM_SUPPORTED
        # OpenSSL 3 has the versions before 1.2 only at security level 0.
        level = ":@SECLEVEL=0" if lowest < ssl.TLSVersion.TLSv1_2 else ""
        context.set_ciphers((self._ciphers or _CIPHERS[profile]) + level)
        if not verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            return context
        # The system's authorities or those of SSL_CERT_FILE, and Mozilla's for a system that has none.
        context.load_default_certs()
        context.load_verify_locations(certifi.where(), cadata=b"".join(self._intermediates) or None)
        return context


def issuer_url(certificate: bytes) -> str | None:
    """Where a DER certificate says that its issuer's certificate can be downloaded."""
    from cryptography import x509

    with suppress(ValueError, x509.ExtensionNotFound, x509.DuplicateExtension, x509.InvalidVersion):
        extensions = x509.load_der_x509_certificate(certificate).extensions
        for entry in extensions.get_extension_for_class(x509.AuthorityInformationAccess).value:
            url = str(entry.access_location.value)
            if entry.access_method == x509.oid.AuthorityInformationAccessOID.CA_ISSUERS and url.startswith("http://"):
                return url
    return None


def _is_intermediate(certificate: "x509.Certificate") -> bool:
    """Whether its issuer's name differs from its own. OpenSSL ignores case and spaces when it compares names."""
    subject, issuer = (
        sorted("".join(str(part.value).lower().split()) for part in name)
        for name in (certificate.subject, certificate.issuer)
    )
    return subject != issuer


def _version(settings: BaseSettings, name: str) -> ssl.TLSVersion | None:
    if not (given := settings[name]):
        return None
    if given not in _VERSIONS:
        raise ArgumentError(f'{name} is "{given}"; give one of {", ".join(_VERSIONS)}')
    return ssl.TLSVersion[_VERSIONS[given]]
