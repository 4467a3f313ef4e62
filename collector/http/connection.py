"""HTTP/1.1 on a socket that the address rule has already approved.

This uses http.client directly. requests and urllib3 rewrite an address's percent escapes, brackets and dot segments,
and some cameras and signed addresses accept only the exact text.
"""

import http.client
import io
import re
import socket
from collections.abc import Mapping
from typing import Any

import urllib3

_HEADER_LINE = re.compile(rb"[!-9;-~]+:|[ \t]|\r?\n")
_LONGEST_LINE = 65_536
_MOST_HEADER_LINES = 100


class _TolerantResponse(http.client.HTTPResponse):
    """Skips malformed header lines, as browsers do. http.client would drop every header that follows one."""

    def begin(self) -> None:
        body = self.fp
        lines: list[bytes] = []
        for _ in range(_MOST_HEADER_LINES):
            line = body.readline(_LONGEST_LINE)
            if not lines and line.isspace():
                continue
            if not lines or _HEADER_LINE.match(line):
                lines.append(line)
            if not lines[0].startswith(b"HTTP/") or line in (b"", b"\n", b"\r\n"):
                if not re.match(rb"\S+ 1\d\d", lines[0]) or not line:
                    break
                # An interim answer, such as 103 Early Hints, is followed by the real one.
                lines = []
        else:
            raise http.client.HTTPException("too many header lines")
        self.fp = io.BufferedReader(io.BytesIO(b"".join(lines)))
        try:
            super().begin()
        finally:
            self.fp = body


class Connection:
    def __init__(self, connected: socket.socket) -> None:
        self._http = http.client.HTTPConnection("unused")
        self._http.response_class = _TolerantResponse
        # http.client must never open a socket itself, since that one would escape the address rule.
        self._http.auto_open = 0
        self._http.sock = connected
        self._raw: http.client.HTTPResponse | None = None

    @property
    def stays_open(self) -> bool:
        """Whether the server will take another request after its present answer."""
        return self._http.sock is not None

    @property
    def is_reusable(self) -> bool:
        return self.stays_open and self._raw is not None and self._raw.isclosed()

    def get(self, target: str, headers: Mapping[str, Any]) -> urllib3.HTTPResponse:
        """The response's body is not read yet. urllib3 decompresses it, a bounded piece at a time."""
        self._http.request("GET", target, headers=headers)
        self._raw = raw = self._http.getresponse()
        return urllib3.HTTPResponse(
            raw,
            urllib3.HTTPHeaderDict(raw.getheaders()),
            raw.status,
            preload_content=False,
            original_response=raw,
            request_method="GET",
        )

    def close(self) -> None:
        if self._raw:
            self._raw.close()
        self._http.close()
