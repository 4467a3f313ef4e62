"""One attempt's HTTP: redirects, logins and cookies, with every hop checked."""

import base64
import logging
import re
import socket
import ssl
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote, unquote_to_bytes, urljoin, urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.auth import HTTPDigestAuth
from requests.cookies import RequestsCookieJar, extract_cookies_to_jar
from requests.structures import CaseInsensitiveDict
from requests.utils import parse_dict_header, urldefragauth
from urllib3.connection import HTTPConnection, HTTPSConnection

from collector import limits
from collector.address import PORTS, SHAREABLE_HEADERS, check_url, redact
from collector.body import Allowance, Body
from collector.deadline import Deadline
from collector.errors import AddressError, FetchError
from collector.network import Network, ascii_host, tls_context
from collector.outcome import Outcome
from collector.refusals import refusal

USER_AGENT = "maskwatch/0.1 (public-health research; one frame every few minutes)"
_DEFAULT_HEADERS = {"User-Agent": USER_AGENT, "Accept": "*/*", "Accept-Encoding": "gzip", "Cache-Control": "no-cache"}
_REDIRECTS = {301, 302, 303, 307, 308}


def _redact_record(record: logging.LogRecord) -> bool:
    """urllib3 logs whole addresses, even as a warning when a camera's headers are malformed."""
    record.msg, record.args, record.exc_info = redact(record.getMessage()), None, None
    return True


class _Dialled(HTTPConnection):
    def __init__(self, *args: Any, network: Network, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._network = network

    def _new_conn(self) -> socket.socket:
        return self._network.connect(self.host, self.port)


class _DialledTls(_Dialled, HTTPSConnection):
    pass


class _Adapter(HTTPAdapter):
    """Makes requests open its connections through `Network`."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        for name in ("urllib3.connection", "urllib3.connectionpool"):
            logging.getLogger(name).addFilter(_redact_record)
        self._network = network
        self._pools: dict[tuple[str, str, int], urllib3.HTTPConnectionPool] = {}

    def get_connection_with_tls_context(self, request: Any, *_: Any, **__: Any) -> Any:
        origin = scheme, host, port = _origin(request.url)
        if origin not in self._pools:
            pool: Any
            if scheme == "https":
                pool = urllib3.HTTPSConnectionPool(host, port, ssl_context=tls_context(), network=self._network)
            else:
                pool = urllib3.HTTPConnectionPool(host, port, network=self._network)
            pool.ConnectionCls = _DialledTls if scheme == "https" else _Dialled
            self._pools[origin] = pool
        return self._pools[origin]

    def cert_verify(self, *_: Any, **__: Any) -> None:
        """The shared TLS context verifies; requests would load every authority into it again."""

    def close(self) -> None:
        for pool in self._pools.values():
            pool.close()


class Client:
    """GETs on behalf of one camera."""

    def __init__(
        self,
        url: str,
        headers: Mapping[str, str],
        network: Network,
        deadline: Deadline,
        now: float,
        allowance: Allowance,
    ) -> None:
        self._home = _origin(url)
        self._headers = {name: value.strip() for name, value in headers.items()}
        self._deadline = deadline
        self._now = now
        self._allowance = allowance
        self._adapter = _Adapter(network)
        self._cookies = RequestsCookieJar()
        self._logins: dict[tuple[str, str, int], tuple[str, str]] = {}
        self._requests = 0
        self._note_login(url)

    def get(self, url: str, headers: Mapping[str, str] = {}) -> Body:
        """Open `url`. Any answer but a success or "not modified" raises."""
        for _ in range(limits.REDIRECTS + 1):
            check_url(url)
            if not url.lower().startswith("http"):
                raise AddressError("a redirect or playlist leads from HTTP to RTSP; add the RTSP address itself")
            self._note_login(url)
            response = self._send_with_login(urldefragauth(url), headers)
            body = Body(response, self._deadline, self._allowance)
            if 200 <= body.status < 300 or body.status == 304:
                return body
            with body:
                if body.status not in _REDIRECTS or "Location" not in body.headers:
                    raise refusal(body, _origin(url)[1], self._now)
                # Servers write UTF-8 there, and http.client reads Latin-1.
                url = join(body.url, body.headers["Location"].encode("latin-1").decode(errors="replace"))
        raise FetchError(Outcome.BAD_ADDRESS, f"the address redirects more than {limits.REDIRECTS} times")

    def close(self) -> None:
        self._adapter.close()

    def _note_login(self, url: str) -> None:
        parts = urlsplit(url)
        if parts.username is not None:
            self._logins[_origin(url)] = parts.username, parts.password or ""

    def _send_with_login(self, url: str, extra: Mapping[str, str]) -> requests.Response:
        origin = _origin(url)
        at_home = origin == self._home or (origin == ("https", self._home[1], 443) and self._home[2] == 80)
        headers = CaseInsensitiveDict(_DEFAULT_HEADERS)
        headers.update(extra)
        headers.update({k: v for k, v in self._headers.items() if at_home or k.lower() in SHAREABLE_HEADERS})
        # The password waits for a challenge, so that a Digest camera's never travels in the clear.
        response = self._send(url, headers)
        login = self._logins.get(origin) or (self._logins.get(self._home) if at_home else None)
        unasked = response.status_code == 403 and "WWW-Authenticate" not in response.headers
        if login and (response.status_code == 401 or unasked):
            response.close()
            headers["Authorization"] = _authorization(response, *login)
            response = self._send(url, headers)
        return response

    def _send(self, url: str, headers: Mapping[str, str]) -> requests.Response:
        self._requests += 1
        if self._requests > limits.REQUESTS:
            raise FetchError(Outcome.NO_PICTURE, f"no picture after {limits.REQUESTS} requests")
        request = requests.PreparedRequest()
        try:
            request.prepare("GET", url, headers, cookies=self._cookies)
            response = self._adapter.send(request, stream=True, timeout=self._deadline.check())
        except (requests.exceptions.InvalidURL, requests.exceptions.InvalidHeader):
            raise AddressError("the camera leads to an address or header that is not valid") from None
        except (OSError, urllib3.exceptions.HTTPError) as error:
            self._deadline.check()
            raise FetchError(Outcome.OFFLINE, f"{_origin(url)[1]} {why_failed(error)}") from None
        extract_cookies_to_jar(self._cookies, request, response.raw)
        return response


def join(base: str, link: str) -> str:
    """The address that a link in a page, playlist or redirect points at."""
    try:
        return urljoin(base, link.strip())
    except ValueError:
        raise AddressError("the camera leads to an address that is not valid") from None


def why_failed(error: BaseException | None) -> str:
    """A connection's failure in words. The libraries' own messages quote the address, tokens included."""
    while error:
        if isinstance(error, ssl.SSLCertVerificationError):
            return f"has a certificate that is not trusted: {error.verify_message}"
        if isinstance(error, ssl.SSLError):
            return f"failed to set up TLS: {error.reason}"
        error = error.__cause__ or error.__context__
    return "hung up or sent something unreadable"


def _origin(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    return parts.scheme, ascii_host(parts.hostname or ""), parts.port or PORTS[parts.scheme]


def _authorization(response: requests.Response, user: str, password: str) -> str:
    """Answer the first Digest challenge that we can, and otherwise use Basic."""
    offers = re.split(r"(?i)(?:^|,)\s*(?=(?:basic|digest)\s)", response.headers.get("WWW-Authenticate", ""))
    challenges = [parse_dict_header(offer[7:]) for offer in offers if offer.lower().startswith("digest")]
    for challenge in challenges:
        if challenge.get("realm") is None or not challenge.get("nonce"):
            continue
        digest: Any = HTTPDigestAuth(unquote(user), unquote(password))
        digest.init_per_thread_state()
        digest._thread_local.chal = challenge | {"qop": (challenge.get("qop") or "").replace(" ", "")}
        if header := digest.build_digest_header("GET", response.url):
            return str(header).encode().decode("latin-1")
    if challenges and not any(offer.lower().startswith("basic") for offer in offers):
        raise FetchError(Outcome.DENIED, "the camera asks for a kind of Digest login that is not supported")
    return "Basic " + base64.b64encode(unquote_to_bytes(f"{user}:{password}")).decode()
