"""Names for cameras that are known by their address alone."""

import re
from collections import Counter
from urllib.parse import parse_qsl, urlsplit

from collector.address import redact

# Names are published with the rates, and any parameter may be a secret. So only these, which pick a camera, are used.
_PICKS_A_CAMERA = re.compile(r"(cam|camera|channel|alias)=[\w -]{1,32}|(cam_?|camera_?)?id=\d{1,5}|chn?=\d{1,3}")
LONGEST = 60


def name_for(url: str, taken: Counter[str]) -> str:
    """A name that is not in `taken`, which counts how often each name was asked for and gains the new one."""
    parts = urlsplit(redact(url))
    host = (parts.hostname or "camera").removeprefix("www.")
    file = re.split(r"[.;&=]", parts.path.rstrip("/").rpartition("/")[2])[0]
    picks = [
        f"{key} {value}"
        for key, value in parse_qsl(parts.query)
        if _PICKS_A_CAMERA.fullmatch(f"{key.lower()}={value}") or (key, host) == ("v", "youtube.com")
    ]
    name = stem = "-".join([host, *re.findall(r"[^\W_]+", " ".join([file, *picks]))])[:LONGEST]
    while name in taken:
        taken[stem] += 1
        name = f"{stem}-{taken[stem]}"
    taken[name] = 1
    return name
