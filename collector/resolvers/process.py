"""Starts the resolver process for one page, and kills it at the deadline."""

import os
import re
import signal
import ssl
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import msgspec

from collector.deadline import Deadline
from collector.errors import FetchError
from collector.http.certificates import authorities
from collector.http.network import Network
from collector.outcome import Outcome
from collector.resolvers.gateway import Gateway
from collector.resolvers.messages import Answer, Failure, Request, Stream

COMMAND = [sys.executable, "-P", "-m", "collector.resolvers"]
# Each process takes about 100 MB, and more with yt-dlp's JavaScript runtime.
_PROCESSES = threading.Semaphore(4)
# The child reads strangers' pages, so it gets only these variables and none of the study's passwords.
_ENVIRONMENT = re.compile(r"PATH|HOME|LANG|LC_|TMP|TEMP|XDG_|PYTHON|LD_|SYSTEMROOT|USERPROFILE", re.IGNORECASE)


def resolve(url: str, headers: dict[str, str], any_page: bool, network: Network, deadline: Deadline) -> Answer:
    with (
        deadline.slot(_PROCESSES, "a site resolver"),
        Gateway(network, deadline) as gateway,
        tempfile.TemporaryDirectory(prefix="maskwatch-") as folder,
    ):
        # The libraries trust certifi's authorities alone, and a proxy that inspects TLS is not among those.
        bundle = Path(folder, "authorities.pem")
        bundle.write_text("".join(map(ssl.DER_cert_to_PEM_cert, authorities())))
        answer = _run(Request(url, headers, any_page, deadline.check(), gateway.url, str(bundle)), deadline)
    if gateway.failures and not isinstance(answer, Stream):
        # An answer that the site itself gave says more than a side request that could not connect.
        cause = next((error for error in gateway.failures if error.outcome is Outcome.BAD_ADDRESS), None)
        if cause or answer is None or answer.outcome in (Outcome.OFFLINE, Outcome.RESOLVER_BROKEN):
            cause = cause or gateway.failures[0]
            return Failure(cause.outcome, str(cause))
    return answer


def _run(request: Request, deadline: Deadline) -> Answer:
    environment = {name: value for name, value in os.environ.items() if _ENVIRONMENT.match(name)}
    environment["SSL_CERT_FILE"] = request.authorities_file
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        COMMAND, stdin=pipe, stdout=pipe, stderr=nowhere, env=environment, start_new_session=True
    ) as child:
        deadline.on_end(lambda: _kill(child))
        # The request goes through a pipe, since anyone on the machine can read a command line.
        output, _ = child.communicate(msgspec.json.encode(request))
    deadline.check()
    if child.returncode:
        raise FetchError(Outcome.RESOLVER_BROKEN, f"the site resolver crashed with status {child.returncode}")
    answer: Answer = msgspec.json.decode(output, type=Answer)
    return answer


def _kill(child: subprocess.Popen[bytes]) -> None:
    if child.returncode is not None:
        return
    if sys.platform == "win32":
        child.kill()
    else:
        os.killpg(child.pid, signal.SIGKILL)
