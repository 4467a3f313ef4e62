"""Runs each page's examples in order, as a reader would."""

import json
from pathlib import Path

import pytest

from scheduler.study import Study
from tests.manual.pages import PAGES, Example, examples
from tests.manual.running import run_command, run_example
from tests.totals import add_camera, add_days

# This page trains models on a study of its own, in tests/maskwatch/research/lle/test_study.py.
TESTED_ELSEWHERE = {"docs/papers.md"}
WITH_A_MANDATE = {"docs/dashboard.md", "docs/mandate-study.md", "docs/rates.md"}


def add_mandate():
    """An effect needs daily totals on both sides of 30 November 2020, which would be slow to count from frames."""
    with Study() as study:
        for region, after in (("Illinois", 70), ("Indiana", 50)):
            add_days(study, add_camera(study, f"{region.lower()}-mall", region), [50] * 28 + [after] * 28, hours=3)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page not in TESTED_ELSEWHERE and any(e.runnable for e in examples(page))]
)
def test_examples_run(page, example_folder, example_cameras):
    if page in WITH_A_MANDATE:
        add_mandate()
    for example in examples(page):
        if example.runnable:
            run_example(example, example_cameras)


def test_loops_variables_and_redirections_take_effect(camera_server):
    script = """
    for name in a b; do MASKWATCH_HOME=other maskwatch cameras add $name https://town.example/$name.jpg; done
    export MASKWATCH_HOME=other
    pip install . && maskwatch cameras list --format json > cameras.json
    """
    run_example(Example("here", "sh", script, True), camera_server)
    assert [row["url"] for row in json.loads(Path("cameras.json").read_text())] == [
        camera_server.url(f"/still/{name}.jpg") for name in "ab"
    ]
    assert json.loads(run_command("cameras", "list", "--format", "json")) == []


def test_a_slow_writer_may_pipe_into_a_program():
    script = "{ for ((i = 0; i < 200000; i++)); do :; done; echo text; } | tee file && echo done > finished"
    run_example(Example("here", "sh", script, True))
    assert Path("finished").read_text() == "done\n"


@pytest.mark.parametrize(
    ("language", "code", "message"),
    [
        ("sh", "maskwatch rates --colour", "No such option"),
        ("sh", "maskwatch models layouts < missing.txt", "bash exited with 1"),
        ("sh", "maskwatch cameras add plaza rtsp://localhost:9/", "only hosts under .example"),
        ("sql", "SELECT colour FROM daily_mask_rates;", "colour"),
        ("python", "import maskwatch\nmaskwatch.rates(colour=1)", "colour"),
    ],
)
def test_a_wrong_example_fails(language, code, message):
    with pytest.raises(Exception, match=message):
        run_example(Example("here", language, code, True))
