"""Runs the manual's examples in this process, so that the libraries are loaded only once."""

import os
import re
import select
import shutil
import socket
import subprocess
import textwrap

import httpx
from typer.testing import CliRunner

from maskwatch.cli.main import app
from maskwatch.web.server import serving
from scheduler.study import Study
from tests.studies import sql

# These options make a long command short. They go last, so they win over the example's own.
SHORTENED = {
    "run": ["--once"],
    "demo": ["--seconds", "0", "--no-dashboard"],
    "train": ["--minutes", "0.001"],
    "cameras screen": ["--frames", "1"],
}
# These commands run until they are stopped, so only their names and options are checked.
ENDLESS = {"serve", "review", "beat", "worker"}
DASHBOARD = "http://127.0.0.1:8470"
EXAMPLE_HOST = re.compile(r"\w+://(?:[^\s/]+@)?[\w.-]+\.example\b(?::\d+)?")
REMOTE_ADDRESS = re.compile(r"\w+://(?!/|127\.0\.0\.1[:/])\S+")

# With nothing on its PATH, bash hands each program to this function, which sends its words and environment to the test.
# So loops, variables and redirections are bash's own, and no real program is ever started.
BASH_PRELUDE = r"""
set -e -o pipefail
command_not_found_handle() {
  # A command that pipes into this one would get SIGPIPE if this ended first.
  if [ -p /dev/stdin ]; then while read -r _; do :; done; fi
  exec 3<>"/dev/tcp/127.0.0.1/$TEST_PORT"
  local name output variables=()
  for name in $(compgen -e); do variables+=("$name=${!name}"); done
  printf '%s\0' "$#" "$@" "${#variables[@]}" "${variables[@]}" >&3
  IFS= read -r -d '' output <&3
  printf '%s' "$output"
}
"""


def run_example(example, camera_server=None):
    """Addresses under `.example` lead to the simulated cameras of `camera_server`."""
    code = EXAMPLE_HOST.sub(lambda _: camera_server.url("/still"), textwrap.dedent(example.code))
    try:
        {"sh": _run_bash, "sql": _run_sql, "python": _run_python}[example.language](code)
    except BaseException as error:
        error.add_note(f"This is the example at {example.location}. docs/contributing.md explains how examples run.")
        raise


def run_command(*arguments, env=None):
    """Returns what `maskwatch` printed on standard output."""
    result = CliRunner().invoke(app, arguments, env=env, catch_exceptions=False)
    assert result.exit_code == 0, f"maskwatch {' '.join(arguments)}\n{result.output}"
    return result.stdout


def _require_loopback(*texts):
    remote = REMOTE_ADDRESS.findall(" ".join(texts))
    assert not remote, f"an example that runs may name only hosts under .example, not {remote}"


def _run_python(code):
    _require_loopback(code)
    exec(compile(code, "<example>", "exec"), {})


def _run_sql(code):
    _require_loopback(code)
    with Study() as study:
        for statement in filter(str.strip, re.split(r";\s*$", code, flags=re.MULTILINE)):
            sql(study, statement)


def _run_bash(code):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        env = {"PATH": os.devnull, "TEST_PORT": str(listener.getsockname()[1])}
        command = [shutil.which("bash"), "-c", BASH_PRELUDE + code]
        with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL) as bash:
            try:
                while bash.poll() is None:
                    if select.select([listener], [], [], 0.02)[0]:
                        _answer(listener.accept()[0], inherited={*env, "PWD", "OLDPWD", "SHLVL", "_"})
            finally:
                bash.kill()
    assert bash.returncode == 0, f"bash exited with {bash.returncode}"


def _answer(connection, inherited):
    with connection, connection.makefile("rb") as request:

        def field():
            return b"".join(iter(lambda: request.read(1).strip(b"\0"), b"")).decode()

        program, *arguments = (field() for _ in range(int(field())))
        variables = dict(field().split("=", 1) for _ in range(int(field())))
        output = _run_program(program, arguments, {name: variables[name] for name in variables.keys() - inherited})
        connection.sendall(output.encode() + b"\0")


def _run_program(program, arguments, env):
    """Only `maskwatch`, and `curl` to the dashboard, have an effect. Other programs print nothing and succeed."""
    if program == "maskwatch" and arguments[0] not in ENDLESS:
        _require_loopback(*arguments, *env.values())
        shortening = SHORTENED.get(arguments[0]) or SHORTENED.get(" ".join(arguments[:2]), [])
        return run_command(*arguments, *shortening, env=env)
    if program == "curl":
        (path,) = (word.removeprefix(DASHBOARD) for word in arguments if word.startswith(f"{DASHBOARD}/"))
        with Study() as study, serving(study, port=0) as url:
            return httpx.get(url.rstrip("/") + path, trust_env=False, timeout=60).raise_for_status().text
    return ""
