"""YouTube, EarthCam and the other sites that yt-dlp or streamlink know. Both run in a process that can be killed."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from collector.address import SHAREABLE_HEADERS, host_key
from collector.attempt import Attempt, Lead, digest
from collector.errors import FetchError
from collector.http.client import USER_AGENT
from collector.outcome import Outcome

COMMAND = [sys.executable, "-P", "-m", "collector.resolvers"]
# Each takes about 100 MB, and more with yt-dlp's JavaScript runtime.
_PROCESSES = threading.Semaphore(4)
_NAMES = {"youtube.com": "youtube", "earthcam.com": "earthcam"}
_PAGE_SUBDOMAINS = {"", "www", "m"}
_UNKNOWN_SECONDS = 6 * 3600
# The child reads strangers' pages, so it gets none of the study's passwords.
_ENVIRONMENT = re.compile(
    r"PATH|HOME|LANG|LC_|TMP|TEMP|XDG_|SSL_|PYTHON|LD_|SYSTEMROOT|USERPROFILE|(HTTPS?|NO)_PROXY", re.IGNORECASE
)


def matches(url: str) -> bool:
    """Whether the address is a page of a site that we know without asking."""
    parts = urlsplit(url)
    subdomain = ".".join((parts.hostname or "").split(".")[:-2])
    is_media = parts.path.lower().endswith((".jpg", ".jpeg", ".png", ".webp", ".m3u8"))
    return host_key(url) in _NAMES and subdomain in _PAGE_SUBDOMAINS and not is_media


def leads(attempt: Attempt, url: str, *, any_page: bool = False) -> Iterator[Lead]:
    """The page's live stream, or nothing if no library knows the site. `any_page` lets yt-dlp look for a player."""
    name = _NAMES.get(host_key(url))
    question = digest(f"{any_page} {url.partition('?')[0]}")
    # Starting the libraries costs a second of CPU, so a "no" is remembered.
    unknown = {key: until for key, until in attempt.memory.get("unknown", {}).items() if attempt.now < until}
    if question in unknown:
        return
    if name:
        attempt.met(name)
    answer = _ask(attempt, url, any_page)
    if answer.get("unknown") and name:
        raise FetchError(Outcome.NO_PICTURE, f"this {host_key(url)} address is not that of a live stream")
    if answer.get("unknown"):
        attempt.memory["unknown"] = dict([*unknown.items(), (question, int(attempt.now) + _UNKNOWN_SECONDS)][-8:])
        return
    attempt.met("site")
    if "outcome" in answer:
        raise FetchError(Outcome(answer["outcome"]), answer["detail"], answer["retry_after"])
    attempt.asked_a_site = True
    attempt.network.rule.private_so_far &= answer["private"]
    yield Lead(answer["url"], answer["headers"])


def _ask(attempt: Attempt, url: str, any_page: bool) -> dict[str, Any]:
    headers = {name.title(): value for name, value in attempt.headers.items() if name.lower() in SHAREABLE_HEADERS}
    environment = {name: value for name, value in os.environ.items() if _ENVIRONMENT.match(name)}
    with attempt.deadline.slot(_PROCESSES, "a site resolver"):
        request = {
            "url": url,
            "any_page": any_page,
            "headers": {"User-Agent": USER_AGENT} | headers,
            "own_host": attempt.network.rule.own_host,
            "private": attempt.network.rule.private_so_far,
            "seconds": attempt.deadline.check(),
        }
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        with subprocess.Popen(
            COMMAND, stdin=pipe, stdout=pipe, stderr=nowhere, env=environment, start_new_session=True
        ) as child:
            attempt.deadline.on_end(lambda: _kill(child))
            # Through a pipe, since anyone on the machine can read a command line.
            output, _ = child.communicate(json.dumps(request).encode())
    attempt.deadline.check()
    if child.returncode:
        raise FetchError(Outcome.RESOLVER_BROKEN, f"the site resolver crashed with status {child.returncode}")
    answer: dict[str, Any] = json.loads(output)
    return answer


def _kill(child: subprocess.Popen[bytes]) -> None:
    if child.returncode is not None:
        return
    if sys.platform == "win32":
        child.kill()
    else:
        os.killpg(child.pid, signal.SIGKILL)
