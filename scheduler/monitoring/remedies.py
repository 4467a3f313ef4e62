"""What a user can do about a camera that gives no frames. Commands stand in backticks."""

import shlex

from collector.outcome import Outcome
from storage import attempts

TEST = "`maskwatch cameras test NAME`"
NEW_ADDRESS = "`maskwatch cameras edit NAME --url URL`"
MORE_WORKERS = "Keep maskwatch running, and if this lasts, add fetch workers or fetch less often."

MISCONFIGURED = "Correct it with `maskwatch cameras edit NAME`."
LOCKED = "Commit that transaction, or roll it back."
NOT_RUNNING = "Start `maskwatch run` or `docker compose up`."
BY_OUTCOME: dict[str, str] = {
    Outcome.STALE: f"If the camera renews its picture rarely, lengthen its --interval. If not, check it with {TEST}.",
    Outcome.OFFLINE: f"Open its address in a browser, and check any proxy. If it has moved, run {NEW_ADDRESS}.",
    Outcome.TIMEOUT: f"Check it with {TEST}. If it is only slow, raise MASKWATCH_FETCH_SECONDS.",
    Outcome.BLOCKED: "maskwatch waits and tries again. If this recurs, use fewer cameras there, or ask the site.",
    Outcome.DENIED: f"Check its login and headers, then try them with {TEST}.",
    Outcome.RECORDING: f"Find the live address, and run {NEW_ADDRESS}.",
    Outcome.UNUSABLE: "Open its address in a browser. If the picture stays like that, tell the camera's owner.",
    Outcome.CORRUPT: f"Check it with {TEST}. If this lasts, use another of the camera's streams.",
    Outcome.NO_PICTURE: f"Find the picture's or the stream's own address, and run {NEW_ADDRESS}.",
    Outcome.TOO_LARGE: f"Find an address that gives a smaller picture, and run {NEW_ADDRESS}.",
    Outcome.BAD_ADDRESS: f"Correct the address with {NEW_ADDRESS}.",
    Outcome.RESOLVER_BROKEN: "Upgrade yt-dlp and streamlink, as the manual's page on upgrades describes.",
    Outcome.BUSY: MORE_WORKERS,
    Outcome.ERROR: "Report it to maskwatch's maintainers, with the detail.",
    attempts.MISSED: MORE_WORKERS,
    attempts.INTERRUPTED: "If this recurs, look in the fetch worker's log for why it stops.",
    attempts.NOT_STORED: "Check that the frame store is reachable and has room.",
}


def for_camera(remedy: str, name: str) -> str:
    """With the camera's name in its commands, ready to paste. A backtick in a name would end the command early."""
    return remedy if "`" in name or name.startswith("-") else remedy.replace("NAME", shlex.quote(name))
