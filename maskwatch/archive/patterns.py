"""`--pattern`: the user's statement of where a path holds the camera and the time."""

import re
from typing import NamedTuple

from maskwatch.archive.timestamps import MONTHS, Timestamp
from maskwatch.errors import InputError

MOST_WILDCARDS = 8  # matching takes a power of this to fail

_TWO = r"\d\d|(?<!\d)\d(?!\d)"
_FIELDS = dict.fromkeys("mdHIMS", _TWO) | {
    "Y": r"\d{4}",
    "y": r"\d\d",
    "j": r"\d{3}",
    "b": rf"(?:{'|'.join(MONTHS)})[a-z]*",
    "a": r"[a-z]+",
    "p": "[AP]M",
    "f": r"\d{1,9}",
    "s": r"\d{9,10}",
    "z": r"Z|UTC|GMT|[-+]\d\d(?:[:_-]?\d\d)?",
}
_SYNONYMS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%B": "%b", "%A": "%a", "%Z": "%z"}
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*?", "*": "[^/]*?", "?": "[^/]", "%%": "%"}
_TOKEN = re.compile(r"\*\*/?|\{\w*\}|%-?.?|.", re.DOTALL)


class Match(NamedTuple):
    camera: str  # empty if the pattern has no {camera}
    timestamp: Timestamp | None  # None if the pattern has no time


class Pattern:
    """Matches a whole path within the archive, or a file's name if it has no slash. The ending may be left out."""

    def __init__(self, text: str) -> None:
        self.text = text
        expanded = re.sub(r"%-?(.)", lambda field: _SYNONYMS.get(f"%{field[1]}", f"%{field[1]}"), text)
        tokens = _TOKEN.findall(expanded.replace("\\", "/").removeprefix("./"))
        if sum(token.startswith(("*", "{")) for token in tokens) > MOST_WILDCARDS:
            raise InputError(f"a pattern can have at most {MOST_WILDCARDS} of * and {{camera}}")
        groups = [token for token in tokens if token == "{camera}" or (token[0] == "%" and token != "%%")]
        self._cameras = [number for number, token in enumerate(groups, 1) if token == "{camera}"]
        # Where a folder and the name both hold a field, the name's counts.
        last = {token[1:]: number for number, token in enumerate(groups, 1) if token[0] == "%" and token != "%a"}
        self._fields = dict(sorted(last.items(), key=lambda field: field[1]))
        body = "".join(map(self._expression, tokens))
        self._regex = re.compile(body if "/" in expanded.replace("\\", "/") else f"(?:.*/)?{body}", re.I | re.DOTALL)
        self._require_whole_time()
        self._timestamps: dict[tuple[tuple[int, int], ...], Timestamp] = {}

    def match(self, path: str) -> Match | None:
        if not (found := self._regex.fullmatch(path.rpartition(".")[0]) or self._regex.fullmatch(path)):
            return None
        spans = tuple(map(found.span, self._fields.values()))
        if spans and spans not in self._timestamps:
            self._timestamps[spans] = Timestamp({f: slice(*span) for f, span in zip(self._fields, spans, strict=True)})
        return Match("-".join(dict.fromkeys(map(found.group, self._cameras))), self._timestamps.get(spans))

    def _expression(self, token: str) -> str:
        if token == "{camera}":
            return "([^/]+?)"
        if token in _WILDCARDS:
            return _WILDCARDS[token]
        if token[0] == "%" and token[1:] in _FIELDS:
            return f"({_FIELDS[token[1:]]})"
        if token[0] == "%" or len(token) > 1:
            known = " ".join(f"%{letter}" for letter in _FIELDS)
            raise InputError(f"the pattern has {token}, but it takes only {{camera}}, *, ** and {known}")
        return re.escape(token)

    def _require_whole_time(self) -> None:
        letters = set(self._fields)
        needs = {
            "the year (%Y)": letters & {"Y", "y"},
            "the month and day (%m and %d)": "j" in letters or (letters & {"m", "b"} and "d" in letters),
            "the hour (%H, or %I and %p)": letters >= {"I", "p"} if letters & {"I", "p"} else "H" in letters,
        }
        if letters and "s" not in letters and (missing := [what for what, there in needs.items() if not there]):
            raise InputError(
                f"the pattern {self.text!r} lacks {' and '.join(missing)}: a folder's name may give it, "
                "and a pattern with * in place of every time field leaves the time to EXIF"
            )
