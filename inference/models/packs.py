"""A packed model: one file with all that affects counts, so that its hash identifies them.

It is a ZIP archive of a manifest with nothing left to look up, the graphs, and the second stage.
"""

import io
import zipfile
from dataclasses import asdict, dataclass, replace
from typing import Self

import msgspec

from inference.models.graphs import read_graphs
from inference.models.manifest import NO_SECOND_STAGE, Manifest
from inference.models.sources import PACK_START
from inference.rule import Rule

NATIVE_LAYOUT = "maskwatch"
"""The layout of the shipped model, and of those from `maskwatch train`."""
MANIFEST, SECOND_STAGE = "maskwatch.json", "second_stage.onnx"


@dataclass(frozen=True)
class Pack:
    manifest: Manifest
    graphs: tuple[bytes, ...]
    second_stage: bytes | None = None
    """If None, a model of our own layout keeps its own, unless the manifest says none."""

    @property
    def rule(self) -> Rule:
        try:
            return Rule(**self.manifest.rule)
        except TypeError as error:
            raise ValueError(f"its counting rule is damaged or needs a newer maskwatch ({error})") from None

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Takes a model file of our own too. Raises ValueError for one that is damaged."""
        if not data.startswith(PACK_START):
            return cls(Manifest(layout=NATIVE_LAYOUT), (data,)).with_rule(read_graphs(data).rule)
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if MANIFEST not in archive.namelist():
                    raise ValueError("it is an archive, such as a PyTorch checkpoint: export it to ONNX")
                if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                    raise ValueError("it was compressed after it was packed")
                manifest = msgspec.json.decode(archive.read(MANIFEST), type=Manifest)
                graphs = tuple(map(archive.read, manifest.graph or [""]))
                second = archive.read(SECOND_STAGE) if manifest.second_stage == SECOND_STAGE else None
        except (zipfile.BadZipFile, KeyError, msgspec.MsgspecError) as error:
            raise ValueError(f"it is damaged, or needs a newer maskwatch ({error})") from None
        return cls(manifest, graphs, second)

    def to_bytes(self) -> bytes:
        """The same on every machine, and whatever the files were called."""
        members = {f"graph{number}.onnx": graph for number, graph in enumerate(self.graphs, 1)}
        manifest = msgspec.structs.replace(self.manifest, graph=list(members))
        if self.second_stage:
            members[SECOND_STAGE] = self.second_stage
            manifest = msgspec.structs.replace(manifest, second_stage=SECOND_STAGE)
        text = msgspec.json.encode(msgspec.to_builtins(manifest, str_keys=True), order="sorted")
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            for name, data in {MANIFEST: text, **members}.items():
                member = zipfile.ZipInfo(name)
                member.create_system = 3  # Unix, on Windows too
                archive.writestr(member, data)
        return file.getvalue()

    def augmented(self) -> Self:
        return replace(self, manifest=msgspec.structs.replace(self.manifest, tta=True))

    def with_rule(self, rule: Rule) -> Self:
        """Only what differs from the defaults is written, so that a new field of the rule changes no hash."""
        defaults = asdict(Rule())
        fields = {name: value for name, value in asdict(rule).items() if value != defaults[name]}
        return replace(self, manifest=msgspec.structs.replace(self.manifest, rule=fields, threshold=None))

    def with_second_stage(self, graph: bytes | None) -> Self:
        """In place of any that it had."""
        manifest = msgspec.structs.replace(self.manifest, second_stage=SECOND_STAGE if graph else NO_SECOND_STAGE)
        return replace(self, manifest=manifest, second_stage=graph)
