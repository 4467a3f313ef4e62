"""Where a model's files are: on this machine, or in a Hugging Face repository."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from inference.models.shipped import SHIPPED

SHIPPED_NAME = "shipped"
MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
REPOSITORY_MANIFEST = "maskwatch.yaml"
SMALL_FILES = [REPOSITORY_MANIFEST, "README.md", ".gitattributes"]
"""These are fetched with a repository's listing, since the library warns of a snapshot that holds no file."""
MAX_MODEL_BYTES = 2**31
PACK_START = b"PK\x03\x04"

_REPOSITORY = r"(?P<repository>\w[\w.-]*/\w[\w.-]*)"
_SHORT = re.compile(rf"(?P<scheme>hf:/{{0,2}})?{_REPOSITORY}(?:@(?P<revision>[\w.-]+))?(?:/(?P<file>.+))?/?")
_PAGE = re.compile(
    rf"https://(?:huggingface|hf)\.co/{_REPOSITORY}(?:/(?:blob|resolve|tree)/(?P<revision>[\w.-]+)(?:/(?P<file>[^?]+))?)?"
    r"/?(?:\?.*)?"
)
_FILE_SUFFIXES = (*MANIFEST_SUFFIXES, ".onnx", ".maskwatch", ".pt", ".pth")


@dataclass(frozen=True)
class LocalFile:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    def __str__(self) -> str:
        return str(self.path)

    def exists(self) -> bool:
        return self.path.is_file()

    def read(self) -> bytes:
        if self.path.stat().st_size > MAX_MODEL_BYTES:
            raise ValueError(f"{self} is over 2 GB")
        return self.path.read_bytes()

    def sibling(self, name: str) -> "LocalFile":
        return LocalFile(self.path.parent / Path(name).expanduser())


@dataclass(frozen=True)
class HubFile:
    """A file at one commit, so that a manifest and its graphs belong together."""

    repository: str
    commit: str
    files: frozenset[str]
    file: str

    @property
    def name(self) -> str:
        return f"{self.repository}/{self.file}"

    def __str__(self) -> str:
        return f"hf://{self.name}"

    def exists(self) -> bool:
        return self.file in self.files

    def read(self) -> bytes:
        from huggingface_hub import hf_hub_download

        if not self.exists():
            raise ValueError(f"{self.repository} has no file {self.file}")
        with _hub_errors(self.repository):
            return LocalFile(Path(hf_hub_download(self.repository, self.file, revision=self.commit))).read()

    def sibling(self, name: str) -> "HubFile":
        """Always in the same repository: a stranger's manifest cannot name a file of this machine."""
        return replace(self, file=posixpath.normpath(posixpath.join(posixpath.dirname(self.file), name)))


ModelSource = LocalFile | HubFile


def locate(name: str, named_in: ModelSource | None = None) -> ModelSource:
    """Where the file of this name is. A name in a manifest is relative to that manifest, `named_in`."""
    if name == SHIPPED_NAME:
        return LocalFile(SHIPPED)
    short = _SHORT.fullmatch(name)
    if found := short if short and short["scheme"] else _PAGE.fullmatch(name):
        return _in_repository(found["repository"], found["revision"], found["file"])
    if "://" in name or name.startswith("hf:"):
        raise ValueError("a model is a file, or hf://OWNER/REPOSITORY[@REVISION][/FILE]")
    if named_in:
        return named_in.sibling(name)
    path = Path(name).expanduser()
    # A mistyped path must not fetch a stranger's model.
    if short and not short["file"] and not path.parent.exists() and path.suffix.lower() not in _FILE_SUFFIXES:
        return _in_repository(short["repository"], short["revision"], None)
    if path.is_dir():
        return LocalFile(path / _only_model({file.name for file in path.iterdir()}))
    return LocalFile(path)


def _in_repository(repository: str, revision: str | None, file: str | None) -> HubFile:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # read as the library loads
    from huggingface_hub import get_cached_repo_tree, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    with _hub_errors(repository), disable_progress_bars():
        # This fetches no model. It notes the revision's commit in the cache, and answers from there when offline.
        snapshot = Path(snapshot_download(repository, revision=revision, allow_patterns=SMALL_FILES))
        files = frozenset(entry.path for entry in get_cached_repo_tree(repository, revision=snapshot.name))
    return HubFile(repository, snapshot.name, files, file or _only_model(files))


def _only_model(files: set[str] | frozenset[str]) -> str:
    if REPOSITORY_MANIFEST in files:
        return REPOSITORY_MANIFEST
    models = sorted(file for file in files if PurePosixPath(file).suffix.lower() in (".onnx", ".maskwatch"))
    if not models:
        raise ValueError(f"it holds no ONNX file and no {REPOSITORY_MANIFEST}: export the model to ONNX")
    if len(models) > 1:
        raise ValueError(f"it holds {len(models)} models: add /FILE for one of {', '.join(models[:10])}")
    return models[0]


@contextmanager
def _hub_errors(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the library lets its HTTP client's errors through
        cause = " ".join(str(error).split())[:300]
        raise ValueError(f"cannot fetch {repository} from Hugging Face ({cause})") from error
