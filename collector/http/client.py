"""One attempt's HTTP: redirects, logins and cookies, with every hop checked."""

import re
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

import requests
import urllib3
from requests.auth import HTTPDigestAuth
from requests.cookies import RequestsCookieJar, extract_cookies_to_jar
from requests.structures import CaseInsensitiveDict
from requests.utils import parse_dict_header, urldefragauth

from collector import limits
from collector.address import SHAREABLE_HEADERS, check_url
from collector.errors import AddressError, FetchError
from collector.http.adapter import Adapter
from collector.http.body import Allowance, Body
from collector.http.deadline import Deadline
from collector.http.failures import refusal, why_failed
from collector.http.network import Network, Origin, origin_of
from collector.http.proxy import basic_login
from collector.outcome import Outcome

USER_AGENT = f"maskwatch/{version('maskwatch')} (public-health research; one frame every few minutes)"
_DEFAULT_HEADERS = {"User-Agent": USER_AGENT, "Accept": "*/*", "Accept-Encoding": "gzip", "Cache-Control": "no-cache"}
_REDIRECTS = {301, 302, 303, 307, 308}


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
        self._home = origin_of(url)
        self._headers = {name: value.strip() for name, value in headers.items()}
        self._deadline = deadline
        self._now = now
        self._allowance = allowance
        self._adapter = Adapter(network)
        self._cookies = RequestsCookieJar()
        self._logins: dict[Origin, tuple[str, str]] = {}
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
                    raise refusal(body, self._adapter.route(body.url), self._now)
                # Servers write UTF-8 there, and http.client reads Latin-1.
                url = join(body.url, body.headers["Location"].encode("latin-1").decode(errors="replace"))
        raise FetchError(Outcome.BAD_ADDRESS, f"the address redirects more than {limits.REDIRECTS} times")

    def close(self) -> None:
        self._adapter.close()

    def _note_login(self, url: str) -> None:
        parts = urlsplit(url)
        if parts.username is not None:
            self._logins[origin_of(url)] = parts.username, parts.password or ""

    def _send_with_login(self, url: str, extra: Mapping[str, str]) -> requests.Response:
        origin = origin_of(url)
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
            raise FetchError(Outcome.OFFLINE, f"{origin_of(url)[1]} {why_failed(error)}") from None
        extract_cookies_to_jar(self._cookies, request, response.raw)
        return response


def join(base: str, link: str) -> str:
    """The address that a link in a page, playlist or redirect points at."""
    try:
        return urljoin(base, link.strip())
    except ValueError:
        raise AddressError("the camera leads to an address that is not valid") from None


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
    return basic_login(f"{user}:{password}")
