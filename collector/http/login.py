"""Answers to HTTP login challenges.

Digest (RFC 7616) is written out here because requests quotes `qop` and `algorithm` and drops an empty `opaque`, which
strict cameras refuse, and has no public call that answers a given challenge.
"""

import base64
import hashlib
import re
import secrets
from urllib.parse import unquote_to_bytes

from collector.errors import FetchError
from collector.outcome import Outcome

_HASHES = {"MD5": "md5", "SHA": "sha1", "SHA-256": "sha256", "SHA-512": "sha512", "SHA-512-256": "sha512_256"}
# Either a parameter with its value, or a word by itself, which begins a challenge.
_TOKEN = re.compile(r'([\w-]+)(?:\s*(=)\s*(?:"((?:\\.|[^"\\])*)"|([^,\s]*)))?')


def basic_login(login: str) -> str:
    """The header's value for `user:password` as an address spells it."""
    return "Basic " + base64.b64encode(unquote_to_bytes(login)).decode()


def authorization(offers: str, target: str, user: str, password: str) -> str:
    """Answer the first supported Digest challenge in a WWW-Authenticate header, and otherwise use Basic."""
    challenges = _parse(offers)
    for scheme, challenge in challenges:
        if scheme == "digest" and (answer := _digest(challenge, target, _as_sent(user), _as_sent(password))):
            return answer
    schemes = {scheme for scheme, _ in challenges}
    if "digest" in schemes and "basic" not in schemes:
        raise FetchError(Outcome.DENIED, "the camera asks for a kind of Digest login that is not supported")
    return basic_login(f"{user}:{password}")


def nonce_is_stale(offers: str) -> bool:
    """Whether the server says that the password was right, and only its own challenge had expired."""
    return any(challenge.get("stale", "").lower() == "true" for _, challenge in _parse(offers))


def _parse(offers: str) -> list[tuple[str, dict[str, str]]]:
    challenges: list[tuple[str, dict[str, str]]] = []
    for name, equals, quoted, bare in _TOKEN.findall(offers):
        if equals and challenges:
            challenges[-1][1][name.lower()] = bare or re.sub(r"\\(.)", r"\1", quoted)
        elif name.lower() in ("basic", "digest", "bearer", "negotiate", "ntlm"):
            challenges.append((name.lower(), {}))
    return challenges


def _as_sent(text: str) -> str:
    """Headers travel as Latin-1, so each byte of a UTF-8 name or password becomes one character."""
    return unquote_to_bytes(text).decode("latin-1")


def _digest(challenge: dict[str, str], target: str, user: str, password: str) -> str | None:
    algorithm = challenge.get("algorithm", "MD5").upper()
    hash_name = _HASHES.get(algorithm.removesuffix("-SESS"), "")
    offered = re.findall(r"[\w-]+", challenge.get("qop", "").lower())
    qop = next((kind for kind in ("auth", "auth-int") if kind in offered), None)
    if hash_name not in hashlib.algorithms_available or "nonce" not in challenge or (offered and not qop):
        return None

    def hashed(*parts: str) -> str:
        return hashlib.new(hash_name, ":".join(parts).encode("latin-1"), usedforsecurity=False).hexdigest()

    realm, nonce, count, cnonce = challenge.get("realm", ""), challenge["nonce"], "00000001", secrets.token_hex(8)
    secret = hashed(user, realm, password)
    if algorithm.endswith("-SESS"):
        secret = hashed(secret, nonce, cnonce)
    request = hashed("GET", target, hashed("")) if qop == "auth-int" else hashed("GET", target)
    response = hashed(secret, nonce, count, cnonce, qop, request) if qop else hashed(secret, nonce, request)
    # The order is Chrome's, since browsers are what cameras' firmware is tried with.
    fields = {
        "username": _quoted(user),
        "realm": _quoted(realm),
        "nonce": _quoted(nonce),
        "uri": _quoted(target),
        "algorithm": challenge.get("algorithm"),
        "response": _quoted(response),
        "opaque": _quoted(challenge["opaque"]) if "opaque" in challenge else None,
        "qop": qop,
        "nc": count if qop else None,
        "cnonce": _quoted(cnonce) if qop or algorithm.endswith("-SESS") else None,
    }
    return "Digest " + ", ".join(f"{name}={value}" for name, value in fields.items() if value)


def _quoted(text: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'
