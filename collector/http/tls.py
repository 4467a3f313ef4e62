"""TLS connections that are always verified: by an authority, or as exactly the certificate that the user named."""

import functools
import ssl
import threading
from collections.abc import Callable

import certifi

from collector.deadline import Deadline
from collector.errors import FetchError
from collector.http import certificates
from collector.http.network import Network, Route
from collector.outcome import Outcome

# OpenSSL's X509_V_ERR codes for a certificate whose issuer is not at hand.
_ISSUER_MISSING = (20, 21)
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE")
# The ssl module of Python 3.11 has no name for this option.
_OP_LEGACY_SERVER_CONNECT = 0x4
# Without this, each of the many attempts that start together would load the authorities for itself.
_LOADING = threading.Lock()


@functools.cache
def tls_context(*, verify: bool, legacy: bool) -> ssl.SSLContext:
    """Contexts are shared, since loading the authorities is slow. `legacy` adds what old embedded servers need."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # Some content delivery networks take a client that names no protocol for a bot.
    context.set_alpn_protocols(["http/1.1"])
    if verify:
        context.load_default_certs()
        context.load_verify_locations(certifi.where())
        # As in curl, an intermediate certificate that the user names is trusted without its root.
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    else:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if legacy:
        context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
        context.options |= _OP_LEGACY_SERVER_CONNECT
        context.set_ciphers("DEFAULT:@SECLEVEL=0")
    return context


class Tls:
    """Opens one attempt's TLS connections. `rejected` is the fingerprint of the last untrusted certificate."""

    def __init__(self, network: Network, deadline: Deadline, pin: str | None, download: Callable[[str], bytes]) -> None:
        self.rejected: str | None = None
        self._network = network
        self._deadline = deadline
        self._pin = pin
        self._download = download

    def connect(self, route: Route) -> ssl.SSLSocket:
        try:
            return self._connect(route)
        except OSError as error:
            self._deadline.check()
            reason = error.reason if isinstance(error, ssl.SSLError) else "it hung up"
            if reason in _NOT_TLS:
                detail = f"{route.host} does not speak TLS on this port: try http:// or rtsp://"
            else:
                detail = f"{route.host} failed to set up TLS: {reason}"
            raise FetchError(Outcome.OFFLINE, detail) from None

    def _connect(self, route: Route) -> ssl.SSLSocket:
        try:
            return self._handshake(route, verify=True)
        except ssl.SSLCertVerificationError as error:
            code, complaint = error.verify_code, error.verify_message
        # A failed handshake does not reveal the certificate. Nothing is sent on this connection until it is trusted.
        connection = self._handshake(route, verify=False)
        certificate = connection.getpeercert(binary_form=True) or b""
        trusted = False
        try:
            trusted = self._is_pinned(certificate, route.host) or (
                code in _ISSUER_MISSING
                and certificates.verifies_with_fetched_issuers(certificate, route.host, self._download)
            )
        finally:
            if not trusted:
                connection.close()
        if trusted:
            return connection
        self._deadline.check()
        self.rejected = certificates.fingerprint(certificate)
        fault = "is neither the pinned one nor trusted" if self._pin else "is not trusted"
        raise FetchError(Outcome.OFFLINE, f"{route.host} has a certificate that {fault}: {complaint}")

    def _is_pinned(self, certificate: bytes, host: str) -> bool:
        """A pinned certificate needs no matching name or dates, which cameras' own certificates seldom have."""
        if certificates.fingerprint(certificate) == self._pin:
            return True
        return host == self._network.rule.own_host and certificate in certificates.named_by_user()

    def _handshake(self, route: Route, *, verify: bool) -> ssl.SSLSocket:
        """Old protocol versions, ciphers and key sizes are offered only to a server that fails without them."""

        def handshake(legacy: bool) -> ssl.SSLSocket:
            with _LOADING:
                context = tls_context(verify=verify, legacy=legacy)
            with self._network.connect(route) as connection:
                return context.wrap_socket(connection, server_hostname=route.host)

        try:
            return handshake(legacy=False)
        except ssl.SSLCertVerificationError:
            raise
        except OSError:
            return handshake(legacy=True)
