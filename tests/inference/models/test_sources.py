"""Hugging Face's real client, in a process of its own, against a hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from inference.models import sources
from inference.models.resolver import resolve
from tests.inference.tiny import manifest, yolo

COMMIT = "a" * 40
RESOLVE = """import json, sys
from inference.errors import InferenceError
from inference.models.resolver import resolve
for name in sys.argv[1:]:
    try: print(resolve(name).hash)
    except InferenceError as error: print(error)"""


class HubFile(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = urlsplit(self.path).path.removeprefix("/api/models").strip("/").split("/")
        folder = Path(self.server.root, *parts[:2])
        if len(parts) < 2 or not folder.is_dir():
            return self.send_error(404)
        if parts[2:3] == ["resolve"]:
            body = folder.joinpath(*parts[4:]).read_bytes()
        elif parts[2:3] == ["tree"]:
            files = [
                {"type": "file", "path": f.name, "size": f.stat().st_size, "oid": COMMIT} for f in folder.iterdir()
            ]
            body = json.dumps(files).encode()
        else:
            body = json.dumps({"id": "/".join(parts[:2]), "sha": COMMIT}).encode()
        self.send_response(200)
        for name, value in {
            "X-Repo-Commit": COMMIT,
            "ETag": hashlib.sha1(body).hexdigest(),
            "Content-Length": len(body),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        return self.command == "GET" and self.wfile.write(body)

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


def test_repositories_resolve_as_their_files_do_and_stay_usable_offline(tmp_path):
    for name in ("one", "two", "described", "prying"):
        (tmp_path / "hub/lab" / name).mkdir(parents=True)
        yolo(f"hub/lab/{name}/best.onnx")
    yolo("hub/lab/two/small.onnx")
    manifest("hub/lab/described/maskwatch.yaml", graph="best.onnx", threshold=0.4)
    manifest("hub/lab/prying/maskwatch.yaml", graph=str(tmp_path / yolo()))
    plain, described = resolve("model.onnx").hash, resolve("hub/lab/described").hash
    with ThreadingHTTPServer(("127.0.0.1", 0), HubFile) as server:
        server.root, address = tmp_path / "hub", f"http://127.0.0.1:{server.server_port}"
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "cache"), "NO_PROXY": "127.0.0.1"}

        def answers(*names):
            command = [sys.executable, "-c", RESOLVE, *names]
            return subprocess.run(
                command, env=environment, capture_output=True, text=True, check=True
            ).stdout.splitlines()

        threading.Thread(target=server.serve_forever).start()
        try:
            good = ["lab/one", "hf://lab/two@main/small.onnx", "hf://lab/described"]
            *hashes, several, prying, missing = answers(*good, "lab/two", "lab/prying", "lab/gone")
        finally:
            server.shutdown()
    assert hashes == [plain, plain, described]
    assert "add /FILE for one of best.onnx, small.onnx" in several
    assert "lab/prying has no file" in prying
    assert "cannot fetch lab/gone from Hugging Face" in missing
    assert answers(*good) == hashes


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("lab/masks", ("lab/masks", None, None)),
        ("lab/masks@v1.0", ("lab/masks", "v1.0", None)),
        ("hf://lab/masks/onnx/a.onnx", ("lab/masks", None, "onnx/a.onnx")),
        ("https://huggingface.co/lab/masks", ("lab/masks", None, None)),
        ("https://huggingface.co/lab/masks/resolve/main/a.onnx?download=true", ("lab/masks", "main", "a.onnx")),
        *((path, sources.LocalFile(Path(path))) for path in ("runs/best.onnx", "here/typo", "a/b/c", "/lab/masks")),
    ],
)
def test_a_mistyped_path_is_not_a_repository(name, expected, monkeypatch):
    Path("here").mkdir()
    monkeypatch.setattr(sources, "_in_repository", lambda *parts: parts)
    assert sources.locate(name) == expected
