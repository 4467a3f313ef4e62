"""Reads `.env`, and refuses a line of ours that would be skipped or misread.

python-dotenv skips a line that it cannot parse, and has no public way to report one. A skipped MASKWATCH_DATABASE_URL
would silently open another study, so our lines are checked against what it returns.
"""

import io
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from dotenv import dotenv_values

from scheduler.errors import SettingsError

FILE = Path(".env")
# Other programs share the file, so only the lines that name one of our variables are checked.
OUR_LINE = re.compile(r"[^#=]*(MASKWATCH|AWS_|_PROXY|SSL_CERT_FILE)", re.IGNORECASE)
ASSIGNMENT = re.compile(r"\s*(?:export\s+)?(?P<name>\w+)\s*=\s*(?P<value>.*)")
QUOTED_VALUE = re.compile(r"""(["'])(?P<text>(?:\\.|(?!\1)[^\\])*)\1\s*(?:#.*)?""")
CURLY_QUOTES = tuple("“”„‘’«")  # noqa: RUF001
NOT_UTF_8 = ".env is not UTF-8 text: save it as UTF-8"
NOT_AN_ASSIGNMENT = "write NAME=value, and close any quotes"


def read_env_file() -> dict[str, str]:
    """The variables that have a value, by upper-case name."""
    text = _read_text()
    values = dotenv_values(stream=io.StringIO(text))
    defined = set(os.environ)
    for number, line in enumerate(text.split("\n"), 1):
        assignment = ASSIGNMENT.match(line)
        if OUR_LINE.match(line) and (problem := _problem(assignment, values, defined)):
            raise SettingsError(f".env, line {number}: {problem}")
        if assignment and assignment["name"] in values:
            defined.add(assignment["name"])
    return {name.upper(): value for name, value in values.items() if value}


def _read_text() -> str:
    if not FILE.exists() or FILE.is_dir():
        if Path(".env.txt").is_file():
            raise SettingsError(".env.txt is not read: rename it to .env")
        return ""
    try:
        text = FILE.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SettingsError(NOT_UTF_8) from None
    if "\0" in text:  # UTF-16 without a byte-order mark decodes as UTF-8 with a NUL after each letter.
        raise SettingsError(NOT_UTF_8)
    return text


def _problem(
    assignment: re.Match[str] | None, values: Mapping[str, str | None], defined: Collection[str]
) -> str | None:
    """What is wrong with one of our lines. The message never repeats the value, which may be a password."""
    if not assignment:
        return NOT_AN_ASSIGNMENT
    name, written = assignment["name"], assignment["value"]
    quoted = QUOTED_VALUE.fullmatch(written)
    if written.startswith(("'", '"')) and not quoted:
        return NOT_AN_ASSIGNMENT
    if (value := values.get(name)) is None:
        return f"{name} is inside the quotes of an earlier line: close them"
    if written.startswith(CURLY_QUOTES):
        return f"{name} has curly quotes: use straight ones, or none"
    if not value.isprintable():
        return f"{name} holds a line break or another hidden character: put a Windows path in single quotes, or none"
    without_comment = quoted["text"] if quoted else re.split(r"\s#", written)[0]
    used = re.findall(r"\$\{(\w+)\}", without_comment)
    if unset := [other for other in used if other not in defined]:
        return f"{name} uses ${{{unset[0]}}}, which is not set"
    return None
