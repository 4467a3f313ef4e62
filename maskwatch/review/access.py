"""Who may open the review page. It shows people, so its rules are stricter than the dashboard's."""

import secrets
from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from maskwatch.web.access import HEADERS, has_loopback_host, with_headers

COOKIE = "maskwatch_review"
LONGEST_BODY = 1_000
PRIVATE_HEADERS = HEADERS | {"Cache-Control": "no-store", "Cross-Origin-Opener-Policy": "same-origin"}
USE_THE_LINK = "Open the newest link that `maskwatch review` printed. Each link works once."


class Guard:
    """Swaps the link's one-time token for a cookie, and serves the app under a random path to browsers that have it.

    Browsers send a cookie to every port of a host. Its random path keeps it from other programs on this machine.
    """

    def __init__(self, app: ASGIApp, announce: Callable[[str], None]) -> None:
        """`announce` is given each new token, once the last has been used."""
        self.app, self._announce = app, announce
        self.token, self._cookie = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self._root = f"/{secrets.token_hex(8)}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        own_answer = self._answer(Request(scope)) if scope["type"] == "http" else None
        await (own_answer or self.app)({**scope, "root_path": self._root}, receive, with_headers(send, PRIVATE_HEADERS))

    def _answer(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        if not has_loopback_host(headers):
            return PlainTextResponse("Open the review as 127.0.0.1 or localhost.", 400)
        own_origin = f"http://{headers['host']}"
        from_own_page = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if not from_own_page or headers.get("origin", own_origin) != own_origin:
            return PlainTextResponse("Other sites may not use the review. Paste its link into the address bar.", 403)
        if path == "/" and request.method == "GET" and _same(request.query_params.get("token", ""), self.token):
            return self._let_in()
        if not (path.startswith(f"{self._root}/") and _same(request.cookies.get(COOKIE, ""), self._cookie)):
            return PlainTextResponse(USE_THE_LINK, 403)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > LONGEST_BODY:
            return PlainTextResponse(f"A request may hold {LONGEST_BODY:,} bytes, and must state its length.", 413)
        return None

    def _let_in(self) -> Response:
        self.token = secrets.token_urlsafe(24)
        self._announce(self.token)
        response = RedirectResponse(f"{self._root}/", 303)
        response.set_cookie(COOKIE, self._cookie, path=self._root, httponly=True, samesite="strict")
        return response


def _same(offered: str, secret: str) -> bool:
    return secrets.compare_digest(offered.encode(errors="replace"), secret.encode())
