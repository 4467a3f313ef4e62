"""Checks on what users type as a camera's address, and how to show it safely."""

import re
import time
from collections.abc import Mapping
from urllib.parse import unquote, urlsplit

from collector import limits, time_fields
from collector.errors import AddressError

PORTS = {"http": 80, "https": 443, "rtsp": 554, "rtsps": 322}
HIDDEN = "***"
# Any other header of a camera may be a secret, and goes to the camera's own server only.
SHAREABLE_HEADERS = {"accept", "accept-language", "origin", "referer", "user-agent"}

_SITES = {
    "youtube.com": "youtube.com",
    "youtu.be": "youtube.com",
    "youtube-nocookie.com": "youtube.com",
    "earthcam.com": "earthcam.com",
    "ipcamlive.com": "ipcamlive.com",
}
_HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-f:.]*:[0-9a-f:.]*(%\w+)?")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e\xa0-\xff]*")
_FRAMING_HEADERS = {"connection", "content-length", "range", "transfer-encoding", "upgrade"}

# Passwords are typed with a raw "/", "#", "@" or space, so a login runs to the last "@", unless it is a host and port.
_LOGIN = re.compile(
    r"(?P<start>:/{1,3}(?!/)|^(?![a-z]+:/))(?!(?:[\w-]+(?:\.[\w-]+)+|localhost|\[[^\]]*\]):\d+[/?\s])"
    r"(?P<user>[^\s/:?#\[]{0,256}):(?:(?!://).){0,1024}@",
    re.IGNORECASE,
)
_DELIMITER = re.compile(r"[:/?#@&;=]")
_BARE_LOGIN = re.compile(r"://[^\s/:?#]+@")
_PARAMETER = re.compile(r"(?<=[?&;#/])(?P<name>[\w.%\[\]-]{1,64})=(?P<value>[^&\s]*)")
_SECRET_NAME = re.compile(
    r"pass|pwd|psw|loginpas|token|secret|sig|auth|key|hash|hmac|credential|session|policy|jwt|ticket|hdnt|md5"
    r"|^(p|pw|pin|sid|st|tk|code)$",
    re.IGNORECASE,
)
# Some recorders take the login inside the path: /user=admin_password=secret_channel=1.
_INLINE_PASSWORD = re.compile(
    r"((?:password|passwd|pwd|token)(?:=|%3D)|/(?:token|key|password)/)[^&\s]+", re.IGNORECASE
)
_RANDOM = re.compile(
    r"(?=.*\d)(?=.*[A-Za-z]).*[A-Za-z0-9+%]{20}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-|eyJ"
    r"|(?=(?:[^A-Z]*[A-Z]){6})(?=(?:\D*\d){2})(?=.*[a-z])[\w-]{24}"
)
_PATH_PART = re.compile(r"(?<=[^/]/)(?<!/channel/)(?:eyJ[\w.-]+|[\w+%=~-]{20,512})(?=[/?#\s]|$)")
# UniFi and similar recorders use one short random path as the stream's password.
_STREAM_KEY = re.compile(r"(rtsps?://[^/\s]+/)(?=[a-z0-9]*[A-Z][a-z0-9]*[A-Z])[A-Za-z0-9]{16}(?=[?\s]|$)")


def check_url(url: str) -> None:
    """Raise `AddressError` unless a camera can have this address. Nothing is looked up."""
    check_link(url)
    time_fields.expand(url.strip(), now=time.time())


def check_link(url: str) -> None:
    """Raise `AddressError` unless this address, which a user typed or a server gave, is one that we can open."""
    if not url.strip():
        raise AddressError("the address is empty")
    if len(url) > limits.URL_CHARACTERS:
        raise AddressError(f"the address is longer than {limits.URL_CHARACTERS} characters")
    if not url.strip().isprintable():
        raise AddressError("the address holds a line break or another invisible character")
    url = url.strip()
    scheme, separator, _ = url.partition("://")
    if not separator or scheme.lower() not in PORTS:
        raise AddressError("the address must begin with http://, https://, rtsp:// or rtsps://", redact(url))
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
        host.encode("idna")
        # "admin:123/456@camera" would be read as the host "admin".
        if "@" not in parts.netloc and _LOGIN.match(url, len(scheme)):
            raise ValueError
    except ValueError:
        hint = " (in a password, write / as %2F, ? as %3F, # as %23 and [ ] as %5B %5D)" if "@" in url else ""
        raise AddressError(f"the address has a bad host or port{hint}", redact(url)) from None
    if not host:
        raise AddressError("the address has no host", redact(url))
    if port == 0 or not _HOST.fullmatch(host) or "\\" in parts.netloc:
        raise AddressError("the address has a bad host or port", redact(url))


def check_headers(headers: Mapping[str, str]) -> None:
    """Raise `AddressError` unless these can be sent as HTTP headers. Values are never quoted."""
    if not isinstance(headers, Mapping):
        raise AddressError('headers must be names with values, such as {"Referer": "https://example.org/"}')
    for name, value in headers.items():
        if not isinstance(name, str) or not _HEADER_NAME.fullmatch(name):
            raise AddressError("a header's name may hold only letters, digits and hyphens, as in X-Api-Key")
        if name.lower() in _FRAMING_HEADERS:
            raise AddressError(f"the header {name} cannot be set for a camera")
        if not isinstance(value, str) or not _HEADER_VALUE.fullmatch(value):
            raise AddressError(f"the value of the header {name} must be one line of Latin-1 text")
    if sum(len(name) + len(value) for name, value in headers.items()) > limits.HEADER_CHARACTERS:
        raise AddressError(f"the headers are longer than {limits.HEADER_CHARACTERS} characters")


def redact(text: str) -> str:
    """Hide the passwords and tokens in an address, or in any text that holds addresses.

    >>> redact("http://admin:secret@example.org/now.jpg?cam=plaza&token=abc")
    'http://admin:***@example.org/now.jpg?cam=plaza&token=***'
    """
    text = _LOGIN.sub(rf"\g<start>\g<user>:{HIDDEN}@", text)
    text = _BARE_LOGIN.sub(f"://{HIDDEN}@", text)
    text = _PARAMETER.sub(_redact_parameter, text)
    text = _INLINE_PASSWORD.sub(rf"\1{HIDDEN}", text)
    text = _STREAM_KEY.sub(rf"\1{HIDDEN}", text)
    return _PATH_PART.sub(lambda part: HIDDEN if _RANDOM.match(part[0]) else part[0], text)


def _redact_parameter(parameter: re.Match[str]) -> str:
    name, value = parameter["name"], parameter["value"]
    # A value can be a whole address with secrets of its own.
    inner = unquote(value[: limits.URL_CHARACTERS])
    nested = ("://" in inner and "@" in inner) or any(_SECRET_NAME.search(n) for n, _ in _PARAMETER.findall(inner))
    secret = _SECRET_NAME.search(unquote(name)) or nested or (name != "channel" and _RANDOM.match(value[:512]))
    return f"{name}={HIDDEN}" if secret and value else parameter[0]


def secrets_in(url: str, headers: Mapping[str, str]) -> list[str]:
    """A camera's passwords and tokens by themselves, longest first. Very short ones would match ordinary words."""
    hidden = set(_DELIMITER.split(url)) - set(_DELIMITER.split(redact(url)))
    private = (value for name, value in headers.items() if name.lower() not in SHAREABLE_HEADERS)
    found = {*hidden, *map(unquote, hidden), *(word for value in private for word in re.split(r"[\s;=]", value))}
    return sorted((secret for secret in found if len(secret) > 5), key=len, reverse=True)


def host_key(url: str) -> str:
    """The address's site, by which the limits for a host are counted. It is empty for a bad address."""
    try:
        return site_of((urlsplit(url.strip()).hostname or "").rstrip("."))
    except ValueError:
        return ""


def site_of(host: str) -> str:
    """The host without `www.`, or one name for all the hosts of a big site such as YouTube."""
    return _SITES.get(".".join(host.split(".")[-2:]), host.removeprefix("www."))
