"""Every certificate is verified, whether it is a camera's own, lacks its issuer, or comes from an old TLS stack."""

import ssl
import warnings
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, pkcs7

from collector.errors import AddressError
from collector.http.certificates import parse_pin
from maskwatch.simulation.server import CameraServer

CAMERA = "https://town.example/still"


class Certificate:
    """It signs itself unless it has an `issuer`."""

    def __init__(self, name, issuer=None, *, is_authority=False, issuer_url=None, days=30, key=None):
        self.key = key or ec.generate_private_key(ec.SECP256R1())
        self.name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
        issuer, now = issuer or self, datetime.now(UTC)
        builder = x509.CertificateBuilder(
            issuer.name, self.name, self.key.public_key(), 7, now - timedelta(days=90), now + timedelta(days=days)
        ).add_extension(x509.BasicConstraints(is_authority, None), critical=True)
        if is_authority:
            builder = builder.add_extension(x509.KeyUsage(*[False] * 5, True, *[False] * 3), critical=True)
        else:
            builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
        if issuer_url:
            place = x509.AccessDescription(
                x509.oid.AuthorityInformationAccessOID.CA_ISSUERS, x509.UniformResourceIdentifier(issuer_url)
            )
            builder = builder.add_extension(x509.AuthorityInformationAccess([place]), critical=False)
        self.x509 = builder.sign(issuer.key, hashes.SHA256())
        self.pin = "sha256:" + self.x509.fingerprint(hashes.SHA256()).hex()

    def file(self):
        path = Path(f"{self.pin[7:]}.pem").absolute()
        key = self.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        path.write_bytes(self.x509.public_bytes(Encoding.PEM) + key)
        return path


@pytest.fixture
def serve(internet, server):
    """Serves HTTPS for every name with this certificate alone."""
    internet(80, server.url(""))

    def start(certificate, ciphers="DEFAULT", newest=None):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_ciphers(ciphers)
        if newest:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                context.minimum_version = context.maximum_version = newest
        context.load_cert_chain(certificate.file())
        secure = stack.enter_context(CameraServer(tls=context))
        internet(443, secure.url(""))
        return secure

    with ExitStack() as stack:
        yield start


@pytest.fixture
def root(trust):
    authority = Certificate("root", is_authority=True)
    trust(authority.file())
    return authority


def test_a_certificate_needs_a_trusted_authority_and_the_hosts_name(serve, root, camera):
    serve(Certificate("town.example", root))
    assert camera(CAMERA).fetch().outcome == "ok"
    assert "not trusted" in camera("https://other.example/still").fetch().detail
    serve(Certificate("town.example", Certificate("root", is_authority=True)))
    assert "not trusted" in camera(CAMERA).fetch().detail


def test_a_cameras_own_certificate_works_once_it_is_pinned(serve, camera):
    own = Certificate("www.maker.example", days=-30)
    secure = serve(own)
    for pin in (None, Certificate("www.maker.example").pin):
        refused = camera(CAMERA, certificate=pin).fetch()
        assert (refused.outcome, refused.untrusted_certificate) == ("offline", own.pin)
    assert not secure.requests
    assert camera(CAMERA, certificate=own.pin).fetch().outcome == "ok"


@pytest.mark.parametrize("issuer", [None, Certificate("maker", is_authority=True)])
def test_a_cameras_certificate_in_ssl_cert_file_holds_for_the_cameras_own_host(serve, trust, camera, issuer):
    own = Certificate("www.maker.example", issuer)
    serve(own)
    trust(own.file())
    assert camera(CAMERA).fetch().outcome == "ok"
    assert "not trusted" in camera("https://town.example/redirect?to=https://other.example/still").fetch().detail


def publish(server, name, data):
    server.add(f"/{name}", lambda exchange: exchange.send(data, "application/pkix-cert"))
    return f"http://issuer.example/{name}"


FORMS = {
    "der": lambda certificate: certificate.public_bytes(Encoding.DER),
    "pem": lambda certificate: certificate.public_bytes(Encoding.PEM),
    "p7c": lambda certificate: pkcs7.serialize_certificates([certificate], Encoding.DER),
}


@pytest.mark.parametrize("form", FORMS)
def test_missing_issuers_are_fetched(serve, server, root, camera, form):
    upper = Certificate("upper", root, is_authority=True)
    lower = Certificate("lower", upper, is_authority=True, issuer_url=publish(server, "u", FORMS[form](upper.x509)))
    serve(Certificate("town.example", lower, issuer_url=publish(server, "l", FORMS[form](lower.x509))))
    assert camera(CAMERA).fetch().outcome == "ok"


@pytest.mark.parametrize(
    "fault", ["self-signed", "no authority", "other name", "expired", "private", "not a certificate"]
)
def test_a_fetched_issuer_earns_no_trust_of_its_own(serve, server, root, camera, fault):
    issuer = Certificate("issuer", None if fault == "self-signed" else root, is_authority=fault != "no authority")
    url = publish(server, "issuer", b"<html>" if fault == "not a certificate" else FORMS["der"](issuer.x509))
    name = "other.example" if fault == "other name" else "town.example"
    url = url.replace("issuer.example", "box.lan") if fault == "private" else url
    secure = serve(Certificate(name, issuer, issuer_url=url, days=-1 if fault == "expired" else 1))
    assert "not trusted" in camera(CAMERA).fetch().detail
    assert not secure.requests
    assert ("/issuer" in server.requests) == (fault != "private")


@pytest.mark.parametrize(
    ("ciphers", "newest"),
    [("AES128-GCM-SHA256", ssl.TLSVersion.TLSv1_2), ("AES128-SHA:@SECLEVEL=0", ssl.TLSVersion.TLSv1)],
)
def test_an_old_tls_stack_works_and_is_still_verified(serve, root, camera, ciphers, newest):
    serve(Certificate("town.example", root, key=rsa.generate_private_key(65537, 2048)), ciphers, newest)
    assert camera(CAMERA).fetch().outcome == "ok"
    assert "not trusted" in camera("https://other.example/still").fetch().detail


def test_a_short_key_can_be_pinned(serve, camera):
    own = Certificate("camera", key=rsa.generate_private_key(65537, 1024))
    serve(own, "AES128-SHA:@SECLEVEL=0", ssl.TLSVersion.TLSv1)
    assert camera(CAMERA, certificate=camera(CAMERA).fetch().untrusted_certificate).fetch().outcome == "ok"


def test_a_pin_is_read_as_tools_show_it():
    for text in ("ab" * 32, " sha256:" + "AB" * 32, "sha256 Fingerprint=" + ":".join(["AB"] * 32), "AB " * 32):
        assert parse_pin(text) == "sha256:" + "ab" * 32
    for text in ("ab" * 20, "camera.pem", ""):
        with pytest.raises(AddressError, match="SHA-256 fingerprint"):
            parse_pin(text)
