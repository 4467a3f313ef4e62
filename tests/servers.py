"""Real PostgreSQL, Redis and SeaweedFS servers on loopback, installed from conda-forge on first use."""

import asyncio
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from types import MappingProxyType

import psutil
from filelock import FileLock

PACKAGES = {"postgres": "postgresql 17.*", "initdb": "postgresql 17.*", "weed": "seaweedfs"}
PACKAGES |= {"pg_dump": PACKAGES["postgres"], "pg_restore": PACKAGES["postgres"]}
AS_ROOT = os.geteuid() == 0
# This is outside the home folder because under root, PostgreSQL runs as another user, who must be able to read it.
PROGRAMS = Path(tempfile.gettempdir()) / f"maskwatch-test-programs-{os.geteuid()}"
S3_KEYS = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "testsecret"}


def program(name):
    """Returns the path of a program from conda-forge, and installs its package on first use."""
    spec = PACKAGES.get(name, name)
    prefix = PROGRAMS / spec.split()[0]
    PROGRAMS.mkdir(exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        if not (prefix / "installed").exists():
            subprocess.run([sys.executable, __file__, spec, prefix], check=True, umask=0o022, timeout=280)
            (prefix / "installed").touch()
    return next(path for path in [prefix / "bin" / name, *prefix.rglob(name)] if path.is_file())


def free_port():
    """Returns a free port whose number plus 10000 is free too, because SeaweedFS takes that one for gRPC.

    Both lie below the ports that Linux gives to outgoing connections, which could otherwise take them first.
    """
    while True:
        port = random.SystemRandom().randrange(11000, 21000)
        with suppress(OSError), socket.socket() as first, socket.socket() as second:
            first.bind(("127.0.0.1", port))
            second.bind(("127.0.0.1", port + 10000))
            return port


def wait_for(condition, seconds=60, what=None):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what or condition.__name__}"
        time.sleep(0.1)
    return result


class Server:
    """A server process with its own port and folder. Subclasses give its `command`, and a `probe` of its readiness."""

    user = None
    keys = MappingProxyType({})
    stop_signal = signal.SIGKILL

    def __init__(self, *options, password=None):
        self.options, self.password = options, password

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="maskwatch-test-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self.port = free_port()
        self.process = None
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, user=self.user, stdout=log, stderr=log, env={**os.environ, **self.keys}
            )
        wait_for(self.ready, 90, type(self).__name__)

    def ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()[-2000:]
        with suppress(Exception):
            self.probe()
            return True

    def stop(self):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait(60)

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def processes(self):
        main = psutil.Process(self.process.pid)
        return [main, *main.children(recursive=True)]

    def cpu_seconds(self):
        """Of the server's processes, those that have ended included."""
        seconds = 0
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                seconds += sum(process.cpu_times()[:4])
        return seconds


class Postgres(Server):
    user = "nobody" if AS_ROOT else None
    # SIGQUIT stops PostgreSQL without a checkpoint, so the next start recovers as it would after a crash.
    stop_signal = signal.SIGQUIT

    def command(self):
        if not (self.folder / "pg").exists():
            initdb = [program("initdb"), "-D", "pg", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
            subprocess.run([*initdb, "--no-locale"], cwd=self.folder, user=self.user, check=True, capture_output=True)
        options = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off"]
        return [
            program("postgres"),
            "-D",
            "pg",
            "-p",
            str(self.port),
            *(f"--{option}" for option in options),
            *self.options,
        ]

    def url(self, name="postgres"):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def execute(self, sql):
        import psycopg2

        with closing(psycopg2.connect(self.url())) as connection:
            connection.autocommit = True
            connection.cursor().execute(sql)

    def probe(self):
        self.execute("SELECT 1")

    def new_database(self):
        name = f"study_{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Server):
    def command(self):
        return [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", "", *self.options]

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def probe(self):
        import redis

        with redis.Redis(port=self.port, host="127.0.0.1", password=self.password, retry=None) as client:
            client.ping()


class S3(Server):
    def __init__(self, *options, keys=S3_KEYS):
        super().__init__(*options)
        self.keys = keys
        self.ports = {part: free_port() for part in ("master", "volume", "filer")}

    def command(self):
        options = "-dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none -s3"
        options += " -s3.port.iceberg=0 -master.volumeSizeLimitMB=256 -volume.max=500 -volume.preStopSeconds=0"
        options += f" -master.port.grpc={self.ports['master'] + 10000}"  # docker-compose.yml says why
        ports = (f"-{part}.port={port}" for part, port in {**self.ports, "s3": self.port}.items())
        return [program("weed"), "server", *options.split(), *self.options, *ports]

    @property
    def environment(self):
        return {**self.keys, "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}"}

    def probe(self):
        import boto3
        from botocore.config import Config

        keys = {name.lower(): value for name, value in self.keys.items()}
        config = Config(retries={"total_max_attempts": 1}, read_timeout=20)
        with closing(
            boto3.client("s3", endpoint_url=self.environment["AWS_ENDPOINT_URL"], config=config, **keys)
        ) as s3:
            if not s3.list_buckets()["Buckets"]:
                s3.create_bucket(Bucket="frames")
            s3.put_object(Bucket="frames", Key="ready", Body=bytes(100_000))

    def new_store(self):
        return f"s3://frames/{uuid.uuid4().hex}"


async def install(spec, prefix):
    import rattler

    records = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, cache_dir=PROGRAMS / "cache", show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
    # rattler's threads can crash an interpreter that shuts down in the normal way.
    os._exit(0)
