"""Reads `.env`. python-dotenv passes over a line that it cannot read, which here would quietly open another study."""

import io
import os
import re
from collections.abc import Collection
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import Binding, parse_stream

from scheduler.errors import SettingsError

FILE = Path(".env")
# Other programs share the file.
OURS = re.compile(r"^[^#=\n]*(MASKWATCH|AWS_|_PROXY|SSL_CERT_FILE)", re.IGNORECASE | re.MULTILINE)
NOT_UTF_8 = ".env is not UTF-8 text: save it as UTF-8"


def read_env_file() -> dict[str, str]:
    """By upper-case name, without the empty ones."""
    if not FILE.exists() or FILE.is_dir():
        if Path(".env.txt").is_file():
            raise SettingsError(".env.txt is not read: rename it to .env")
        return {}
    try:
        text = FILE.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SettingsError(NOT_UTF_8) from None
    if "\0" in text:  # UTF-16 without a byte-order mark
        raise SettingsError(NOT_UTF_8)
    defined = set(os.environ)
    for binding in parse_stream(io.StringIO(text)):
        written, line = binding.original
        if OURS.search(written) and (problem := _problem(binding, defined)):
            blank_lines = written[: -len(written.lstrip())].count("\n")
            raise SettingsError(f".env, line {line + blank_lines}: {problem}")
        defined.add(binding.key or "")
    return {name.upper(): value for name, value in dotenv_values(stream=io.StringIO(text)).items() if value}


def _problem(binding: Binding, defined: Collection[str]) -> str | None:
    """It never repeats a value, which may be a password."""
    name, value = binding.key or "", binding.value
    if binding.error or value is None or not name.isidentifier():
        return "write NAME=value, and close any quotes"
    if value.startswith(tuple("“”„‘’«")):  # noqa: RUF001
        return f"{name} has curly quotes: use straight ones, or none"
    if not value.isprintable():
        return f"{name} holds a line break or another hidden character: put a Windows path in single quotes, or none"
    if unknown := [used for used in re.findall(r"\$\{(\w+)\}", value) if used not in defined]:
        return f"{name} uses ${{{unknown[0]}}}, which is not set"
    return None
