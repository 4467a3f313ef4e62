"""Runs `maskwatch` as users do."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import maskwatch as package
from tests.servers import S3, Postgres, Redis

ROOT = Path(__file__).parents[1]
# Commands run the same copy of maskwatch as the tests import, which in CI is the installed one.
PYTHONPATH = os.pathsep.join([str(Path(package.__file__).parents[1]), str(ROOT)])
MASKWATCH = (sys.executable, "-m", "maskwatch")
ROLES = {"beat": ("beat",), "fetch": ("worker", "fetch"), "infer": ("worker", "infer")}


def environment(extra=None):
    return os.environ | {"PYTHONPATH": PYTHONPATH, "MASKWATCH_DASHBOARD_PORT": "0"} | (extra or {})


def maskwatch(*arguments, code=0, env=None, **options):
    """Runs a command in its own process, and requires the exit status `code` and no traceback."""
    command = [*MASKWATCH, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200, env=environment(env), **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stderr
    return done


def rows(*arguments, **options):
    """Returns the rows that a command prints, as dicts."""
    return json.loads(maskwatch(*arguments, "--format", "json", **options).stdout)


class Service:
    """A command that runs until it is stopped."""

    def __init__(self, *arguments, program=MASKWATCH, env=None):
        self.command, self.env = [*program, *map(str, arguments)], environment(env)

    def __enter__(self):
        self._log = tempfile.NamedTemporaryFile("a")
        self.start()
        return self

    def __exit__(self, failure, *_):
        self.kill()
        if failure:
            print(self.command[-2:], self.output[-4000:])
        self._log.close()

    @property
    def output(self):
        return Path(self._log.name).read_text()

    def start(self):
        self.process = subprocess.Popen(self.command, stdout=self._log, stderr=self._log, env=self.env)

    def restart_if_exited(self):
        """Does what Docker's or systemd's restart policy would do."""
        if self.process.poll() is not None:
            self.start()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)


@contextmanager
def servers(*postgres_options):
    """Starts PostgreSQL, Redis and S3 for the caller alone, and yields them with the settings that name them."""
    with ExitStack() as stack:
        postgres, redis, s3 = map(stack.enter_context, (Postgres(*postgres_options), Redis(), S3()))
        settings = {"MASKWATCH_DATABASE_URL": postgres.new_database(), "MASKWATCH_BROKER_URL": redis.url}
        yield postgres, redis, s3, settings | {"MASKWATCH_FRAMES_URL": s3.new_store()} | s3.environment
