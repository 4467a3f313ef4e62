"""Reads the manual's pages and their fenced examples."""

import re
from dataclasses import dataclass

from tests.processes import ROOT

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]
FENCE = re.compile(
    r"^(?P<skip><!-- not run: .+ -->\n)?( *)```(?P<language>\w*)\n(?P<code>(?s:.*?))^\2```$", re.MULTILINE
)


@dataclass(frozen=True)
class Example:
    location: str
    language: str
    code: str
    runnable: bool


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose(page):
    return FENCE.sub("", read(page))


def examples(page):
    text = read(page)
    for fence in FENCE.finditer(text):
        line = text.count("\n", 0, fence.start("code"))
        runnable = fence["language"] in ("sh", "sql", "python") and not fence["skip"]
        yield Example(f"{page}:{line}", fence["language"], fence["code"], runnable)
