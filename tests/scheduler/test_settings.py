import os
from pathlib import Path

import pytest

from scheduler.errors import SettingsError
from scheduler.settings import load_settings


def test_an_env_file_as_windows_saves_it(monkeypatch):
    monkeypatch.setattr(os, "environ", {"MASKWATCH_THREADS": "3"})
    lines = [
        "MASKWATCH_DEVICE = CPU",
        "MASKWATCH_THREADS=8",
        "MASKWATCH_KEEP_DAYS=",
        'export AWS_ACCESS_KEY_ID="id"',
        "https_proxy=http://127.0.0.1:9",
        "OTHER=1",
    ]
    Path(".env").write_text("\r\n".join(lines), encoding="utf-8-sig")
    settings = load_settings()
    assert (settings.device, settings.threads, settings.keep_days) == ("cpu", 3, None)
    assert (os.environ["AWS_ACCESS_KEY_ID"], os.environ["HTTPS_PROXY"]) == ("id", "http://127.0.0.1:9")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("MASKWATCH_DEVICE", "'auto', 'cpu' or 'cuda'"), ("MASKWATCH_DATABSE_URL", "MASKWATCH_DATABASE_URL")],
)
def test_mistakes_are_named(monkeypatch, name, cause):
    monkeypatch.setenv(name, "tpu")
    with pytest.raises(SettingsError, match=f"{name}.*{cause}"):
        load_settings()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("MASKWATCH_HOME: /data", "line 3: write NAME=value"),
        ("set MASKWATCH_HOME=/data", "line 3: write NAME=value"),
        ('$env:MASKWATCH_HOME="/data"', "line 3: write NAME=value"),
        ('MASKWATCH_DATABASE_URL="postgresql://u:hunter2@h/x', "line 3: .* close any quotes"),
        ("MASKWATCH-HOME=/data", "line 3: write NAME=value"),
        ("MASKWATCH_HOME,/data", "line 3: write NAME=value"),
        ("AWS_SECRET_ACCESS_KEY=\u201chunter2\u201d", "line 3: .* curly quotes"),
        (r'MASKWATCH_HOME="C:\new\table"', "line 3: .* single quotes"),
        ("MASKWATCH_HOME=${NOT_SET}/study", "line 3: .*NOT_SET.* not set"),
        ('MASKWATCH_HOME="/disk #${NOT_SET}"', "line 3: .*NOT_SET.* not set"),
        ("MASKWATCH_HOME=${LATER}/study\nLATER=/data", "line 3: .*LATER.* not set"),
        ('MASKWATCH_HOME=/old\nMASKWATCH_HOME="/new', "line 4: .* close any quotes"),
        ('MASKWATCH_HOME=/old\nMASKWATCH_HOME="/new" disk', "line 4: write NAME=value"),
        ('TITLE="open\nMASKWATCH_HOME=/data\nOTHER=shut"', "line 4: .* quotes of an earlier line"),
        ("MASKWATCH_DATABASE_URL=postgresql://u:<file:lost>@h/x", "DATABASE_URL needs the file lost: No such file"),
        ("MASKWATCH_DASHBOARD_TOKEN=<file:/dev/null>", "/dev/null, which is empty"),
        ("MASKWATCH_HOME=$HOME/study", r"MASKWATCH_HOME: \$HOME is not expanded"),
        (r"MASKWATCH_FRAMES_URL=%USERPROFILE%\frames", "USERPROFILE is not expanded"),
        ("MASKWATCH_KEEP_DAYS=1.000", "1.000 is ambiguous"),
        ("MASKWATCH_DB_URL=postgresql://h/x", "did you mean MASKWATCH_DATABASE_URL"),
        ("MASKWACTH_HOME=/data", "did you mean MASKWATCH_HOME"),
        ("MASKWATCH_WHERE_EVERYTHING_GOES=/data", "is not a setting"),
    ],
)
def test_no_line_meant_for_us_is_passed_over(monkeypatch, line, cause):
    monkeypatch.delenv("MASKWATCH_HOME")
    Path(".env").write_text(f"# MASKWATCH_HOME: a comment\n\n{line}\n", encoding="utf-8")
    with pytest.raises(SettingsError, match=cause) as raised:
        load_settings()
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "encoding", "cause"),
    [(".env", "utf-16", "UTF-8"), (".env", "utf-16-le", "UTF-8"), (".env.txt", "utf-8", "rename it")],
)
def test_a_file_that_would_not_be_read_is_named(name, encoding, cause):
    Path(name).write_text("MASKWATCH_THREADS=2\r\n", encoding=encoding)
    with pytest.raises(SettingsError, match=cause):
        load_settings()


def test_variables_expand_and_other_programs_names_are_left_alone(monkeypatch, tmp_path):
    monkeypatch.delenv("MASKWATCH_HOME")
    for name in ("MASKWATCH_PORT", "MASKWATCH_SERVICE_HOST", "MASKWATCH_SERVICE_PORT", "MASKWATCH_PORT_8470_TCP"):
        monkeypatch.setenv(name, "set by Kubernetes")
    Path(".env").write_text(f"ROOT={tmp_path}\nmaskwatch_home=${{ROOT}}/study  # big disk\nIMAGE=maskwatch\nOTHER\n")
    assert load_settings().home == tmp_path / "study"


def test_a_password_can_be_kept_in_a_file(monkeypatch):
    Path("secret").write_text("hunter2\r\n")
    monkeypatch.setenv("MASKWATCH_BROKER_URL", "redis://:<file:secret>@host/0")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "<file:secret>")
    assert load_settings().broker_url == "redis://:hunter2@host/0"
    assert os.environ["AWS_SECRET_ACCESS_KEY"] == "hunter2"
