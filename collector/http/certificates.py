"""Which certificates are trusted. All of them are handled as DER bytes."""

import functools
import hashlib
import ipaddress
import os
import re
import ssl
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import certifi

from collector.errors import AddressError, FetchError

_PEM = re.compile(r"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", re.DOTALL)
_ISSUERS_FETCHED = 3


def fingerprint(certificate: bytes) -> str:
    return f"sha256:{hashlib.sha256(certificate).hexdigest()}"


def parse_pin(text: str) -> str:
    """A fingerprint in the form that `fingerprint` gives, from one as maskwatch, OpenSSL or a browser shows it."""
    digits = re.sub(r"^sha-?256( fingerprint)?[:= ]|[\s:]", "", str(text).strip().lower())
    if not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise AddressError("certificate must be a SHA-256 fingerprint, as `maskwatch cameras test` prints it")
    return f"sha256:{digits}"


def named_by_user() -> list[bytes]:
    """The certificates in the file that SSL_CERT_FILE names."""
    return _read(Path(name)) if (name := os.environ.get("SSL_CERT_FILE")) else []


@functools.cache
def authorities() -> tuple[bytes, ...]:
    """certifi's authorities and the system's. SSL_CERT_FILE and SSL_CERT_DIR can replace the system's."""
    paths = ssl.get_default_verify_paths()
    files = [certifi.where(), paths.cafile, *(Path(paths.capath).glob("*.[0-9]") if paths.capath else ())]
    from_files = [certificate for file in files if file for certificate in _read(Path(file))]
    # Windows keeps its authorities in no file, and a context lists them.
    return tuple(dict.fromkeys(from_files + ssl.create_default_context().get_ca_certs(binary_form=True)))


def _read(file: Path) -> list[bytes]:
    with suppress(OSError, ValueError):
        return [ssl.PEM_cert_to_DER_cert(block) for block in _PEM.findall(file.read_text("latin-1"))]
    return []


def verifies_with_fetched_issuers(certificate: bytes, host: str, download: Callable[[str], bytes]) -> bool:
    """Verify a certificate that came without its issuer's, by fetching that from the address in it, as browsers do.

    The ssl module could take a fetched certificate only as a trusted one, and anyone can serve one. The cryptography
    library takes it as an untrusted intermediate, which must itself lead to an authority.
    """
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import pkcs7
    from cryptography.x509 import oid, verification

    def issuers_of(issued: x509.Certificate) -> list[x509.Certificate]:
        access = issued.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
        places = (entry for entry in access if entry.access_method == oid.AuthorityInformationAccessOID.CA_ISSUERS)
        url = next((url for entry in places if (url := str(entry.access_location.value)).startswith("http://")), None)
        data = download(url) if url else b""
        with suppress(ValueError):
            return [x509.load_der_x509_certificate(data)]
        return (
            x509.load_pem_x509_certificates(data) if _PEM.search(str(data)) else pkcs7.load_der_pkcs7_certificates(data)
        )

    try:
        name: x509.DNSName | x509.IPAddress = x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        name = x509.DNSName(host)
    # OpenSSL asks no more of a server's certificate than its name, so the other extensions stay optional here too.
    server_policy = verification.ExtensionPolicy.permit_all().require_present(
        x509.SubjectAlternativeName, verification.Criticality.AGNOSTIC, None
    )
    policy = verification.PolicyBuilder().extension_policies(
        ca_policy=verification.ExtensionPolicy.webpki_defaults_ca(), ee_policy=server_policy
    )
    unusable = (x509.ExtensionNotFound, x509.DuplicateExtension, x509.InvalidVersion, ValueError)
    with suppress(FetchError, AddressError, *unusable):
        chain = [x509.load_der_x509_certificate(certificate)]
        for _ in range(_ISSUERS_FETCHED):
            chain += issuers_of(chain[-1])
            # Only authorities with a wanted name are parsed, since the library refuses some old ones.
            wanted = [issued.issuer.public_bytes() for issued in chain]
            roots = [root for root in authorities() if any(issuer in root for issuer in wanted)]
            with suppress(verification.VerificationError, ValueError):
                store = verification.Store([x509.load_der_x509_certificate(root) for root in roots])
                policy.store(store).build_server_verifier(name).verify(chain[0], chain[1:])
                return True
    return False
