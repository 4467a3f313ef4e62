"""Reads the names that data sets and other people's models give our classes."""

import re
from functools import lru_cache

FACE, IGNORE, BACKGROUND = "face", "ignore", "background"
WHOLE_NAMES = {
    FACE: (FACE, "faces"),
    IGNORE: (IGNORE, BACKGROUND),
    "no_mask": ("bare", "bareface"),
    "unsure": ("unsure", "uncertain", "unclear", "incorrect", "improper"),
}
"""`good`, `bad` and `none` are absent on purpose: public data sets disagree on which of them is a bare face."""
WORDS = {
    "mask": "mask masks masked",
    "negation": "no not non un without wo off less",
    "wrong": "incorrect incorrectly improper improperly wrong wrongly bad badly partial partially chin undernose",
    "right": "correct correctly proper properly good",
    "filler": "face faces person people with w a on is has have having wear wears wearing weared worn",
}
"""Any other name must be made of these words alone, in any order, as `face_with_mask_incorrect` is."""

_ROLES = {word: role for role, words in WORDS.items() for word in words.split()}
_WORD = re.compile("|".join(sorted(_ROLES, key=len, reverse=True)))
_CLASS_BY_ROLES: dict[tuple[str, ...], str] = {
    ("mask",): "mask",
    ("mask", "right"): "mask",
    ("mask", "negation"): "no_mask",
    ("mask", "wrong"): "unsure",
    ("mask", "negation", "right"): "unsure",
}


def normalise_name(name: str) -> str:
    """The name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


@lru_cache(256)
def class_of(name: str) -> str | None:
    """One of our classes, FACE for a face without a class, or IGNORE; None for a name that says none of these."""
    letters = normalise_name(name)
    for ours, names in WHOLE_NAMES.items():
        if letters in names:
            return ours
    words = _WORD.findall(letters)
    if "".join(words) != letters:
        return None
    return _CLASS_BY_ROLES.get(tuple(sorted(_ROLES[word] for word in words if _ROLES[word] != "filler")))
