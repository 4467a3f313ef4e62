"""One attempt's HTTP: redirects, logins and cookies, with the address rule applied at every hop."""

import http.client
import re
import string
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from http.cookiejar import CookieJar
from importlib.metadata import version
from urllib.parse import quote, urljoin, urlsplit

import urllib3

from collector import limits
from collector.address import PORTS, SHAREABLE_HEADERS, check_link
from collector.deadline import Deadline
from collector.errors import AddressError, FetchError, NotReadyError
from collector.http import login
from collector.http.body import Body, MemoryBudget
from collector.http.connection import Connection
from collector.http.failures import refusal
from collector.http.network import Network, Origin, Route, origin_of
from collector.http.tls import Tls
from collector.outcome import Outcome

USER_AGENT = f"maskwatch/{version('maskwatch')} (public-health research; one frame every few minutes)"
_DEFAULT_HEADERS = {"User-Agent": USER_AGENT, "Accept": "*/*", "Accept-Encoding": "gzip", "Cache-Control": "no-cache"}
_REDIRECTS = {301, 302, 303, 307, 308}
_URI_PUNCTUATION = "%/?:@!$&'()*+,;="


class Client:
    """GETs on behalf of one camera."""

    def __init__(
        self,
        url: str,
        headers: Mapping[str, str],
        network: Network,
        tls: Tls,
        deadline: Deadline,
        budget: MemoryBudget,
        now: float,
    ) -> None:
        self._own_origin = origin_of(url)
        self._headers = {name: value.strip() for name, value in headers.items()}
        self._network = network
        self._tls = tls
        self._deadline = deadline
        self._budget = budget
        self._now = now
        self._cookies = CookieJar()
        self._logins: dict[Origin, tuple[str, str]] = {}
        self._routes: dict[Origin, Route] = {}
        self._connections: dict[Connection, Origin] = {}
        self._requests = 0
        self._note_login(url)

    def get(self, url: str, headers: Mapping[str, str] = {}) -> Body:
        """Open `url`. Any answer but a success or "not modified" raises."""
        for _ in range(limits.REDIRECTS + 1):
            check_link(url)
            if not url.lower().startswith("http"):
                raise AddressError("a redirect or playlist leads from HTTP to RTSP; add the RTSP address itself")
            self._note_login(url)
            origin, target = origin_of(url), _target(url)
            body = self._send_with_login(origin, target, headers)
            # Strict servers, such as Tomcat, refuse characters like | and [ that others want as they are.
            if body.status == 400 and (escaped := quote(target, _URI_PUNCTUATION)) != target:
                body.close()
                body = self._send_with_login(origin, escaped, headers)
            if 200 <= body.status < 300 or body.status == 304:
                return body
            with body:
                if body.status not in _REDIRECTS or "Location" not in body.headers:
                    raise refusal(body, self._route(origin), self._now)
                # Servers write UTF-8 there, and http.client reads Latin-1.
                url = join(body.url, body.headers["Location"].encode("latin-1").decode(errors="replace"))
        raise FetchError(Outcome.BAD_ADDRESS, f"the address redirects more than {limits.REDIRECTS} times")

    def close(self) -> None:
        for connection in self._connections:
            connection.close()

    def _note_login(self, url: str) -> None:
        parts = urlsplit(url)
        if parts.username is not None:
            self._logins[origin_of(url)] = parts.username, parts.password or ""

    def _send_with_login(self, origin: Origin, target: str, extra: Mapping[str, str]) -> Body:
        own = self._own_origin
        is_own = origin == own or (own.port == 80 and origin == Origin("https", own.host, 443))
        camera_headers = {k: v for k, v in self._headers.items() if is_own or k.lower() in SHAREABLE_HEADERS}
        headers = urllib3.HTTPHeaderDict({"Host": _authority(origin), **_DEFAULT_HEADERS})
        headers.update({**extra, **camera_headers})
        # The password waits for a challenge, so that a Digest camera's never travels in the clear.
        body = self._send(origin, target, headers)
        credentials = self._logins.get(origin) or (self._logins.get(own) if is_own else None)
        # Some cameras expect a Basic login unprompted, and answer 403 with no challenge.
        challenged = body.status == 401 or (body.status == 403 and "WWW-Authenticate" not in body.headers)
        for _ in range(2):
            if not (credentials and challenged):
                break
            # Some cameras accept the answer only on the connection that carried the challenge.
            body.discard()
            headers["Authorization"] = login.authorization(body.challenges, target, *credentials)
            body = self._send(origin, target, headers)
            challenged = body.status == 401 and login.nonce_is_stale(body.challenges)
        return body

    def _send(self, origin: Origin, target: str, headers: Mapping[str, str]) -> Body:
        self._requests += 1
        if self._requests > limits.REQUESTS:
            raise FetchError(Outcome.NO_PICTURE, f"no picture after {limits.REQUESTS} requests")
        route, url = self._route(origin), f"{origin.scheme}://{_authority(origin)}{target}"
        cookie_request = urllib.request.Request(url)
        self._cookies.add_cookie_header(cookie_request)
        headers = urllib3.HTTPHeaderDict(headers)
        if cookies := cookie_request.get_header("Cookie"):
            headers.setdefault("Cookie", cookies)
        if route.proxy and route.forwarded:
            headers.update(route.proxy.headers)
        try:
            connection, response = self._exchange(origin, url if route.forwarded else target, dict(headers))
        except (OSError, http.client.HTTPException, urllib3.exceptions.HTTPError) as error:
            self._deadline.check()
            if isinstance(error, ConnectionError):
                raise NotReadyError(Outcome.OFFLINE, f"{origin.host} hung up without an answer") from None
            raise FetchError(Outcome.OFFLINE, f"{origin.host} sent something that is not HTTP") from None
        except ValueError:
            raise AddressError("the camera leads to an address or header that is not valid") from None
        self._cookies.extract_cookies(response, cookie_request)  # type: ignore[arg-type]
        return Body(url, response, connection, self._deadline, self._budget)

    def _exchange(
        self, origin: Origin, target: str, headers: dict[str, str]
    ) -> tuple[Connection, urllib3.HTTPResponse]:
        for connection in [kept for kept, to in self._connections.items() if to == origin and kept.is_reusable]:
            # The server may have closed the connection since its last answer.
            with suppress(OSError, http.client.HTTPException):
                return connection, connection.get(target, headers)
            connection.close()
        route = self._route(origin)
        connection = Connection(self._tls.connect(route) if origin.scheme == "https" else self._network.connect(route))
        self._connections[connection] = origin
        try:
            return connection, connection.get(target, headers)
        except BaseException:
            connection.close()
            raise

    def _route(self, origin: Origin) -> Route:
        if origin not in self._routes:
            self._routes[origin] = self._network.route(origin)
        return self._routes[origin]


def join(base: str, link: str) -> str:
    """The address that a link in a page, playlist, feed or redirect points at."""
    try:
        return urljoin(base, link.strip())
    except ValueError:
        raise AddressError("the camera leads to an address that is not valid") from None


def _target(url: str) -> str:
    """The path and query as typed. Only what a request line cannot hold, spaces and non-ASCII text, is escaped."""
    typed = re.sub(r"^[^/]*//[^/?#]*/?|#.*", "", url.strip())
    return "/" + quote(typed, string.punctuation)


def _authority(origin: Origin) -> str:
    host = f"[{origin.host.partition('%')[0]}]" if ":" in origin.host else origin.host
    return host if origin.port == PORTS[origin.scheme] else f"{host}:{origin.port}"
