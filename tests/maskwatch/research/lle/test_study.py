"""Runs the examples of docs/papers.md on simulated frames, and checks what they produce."""

import csv
import json
from pathlib import Path

import pytest

pytest.importorskip("torch", reason="needs maskwatch[train]")

from inference.models.shipped import model_hash
from maskwatch.research.lle import heads
from maskwatch.research.training import export
from tests.manual.pages import examples
from tests.manual.running import run_command, run_example


def label():
    for file in Path().glob("to-*/annotations.json"):
        labels = json.loads(file.read_text())
        for face in labels["annotations"]:
            face["attributes"] = {}
        file.write_text(json.dumps(labels))
    Path("second.json").write_text(Path("to-train/annotations.json").read_text())


def table(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def test_the_whole_study(street, monkeypatch):
    monkeypatch.setenv("MASKWATCH_THREADS", "1")
    monkeypatch.setenv("MASKWATCH_DEVICE", "cpu")
    monkeypatch.setattr(heads, "MIN_STEPS", 30)
    monkeypatch.setattr(export, "BATCHES", 1)
    for number, (camera, jpeg) in enumerate(street):
        Path("archive", camera).mkdir(parents=True, exist_ok=True)
        day = 1 + number % 2 + 2 * (number >= 6)
        for minute in (10, 20):  # too close for both to be drawn for training
            Path("archive", camera, f"2021010{day}_12{minute}00.jpg").write_bytes(jpeg + bytes(minute))
    Path("survey.csv").write_text("date,percent\n2021-01-01,5\n2021-01-02,6\n2021-01-03,65\n2021-01-04,70\n")

    for example in examples("docs/papers.md"):
        if "second.json" in example.code:
            label()
        run_example(example)

    scores = {row["model"]: float(row["value"]) for row in table("lle.csv") if row["measure"] == "map_2"}
    assert list(scores) == ["lle", "no-embedding", "proposals", "tuned-{fold}"]
    assert min(scores.values()) > 0.8
    assert all(f" {word} " in Path("tables.txt").read_text() for word in ("mean", "sd"))
    (counting,) = (row for row in table("models.csv") if row["counting"].lower() == "true")
    assert model_hash(Path("chosen.onnx").read_bytes()).startswith(counting["hash"])
    rates = table("rates.csv")
    assert [row["frames"] for row in rates] == ["2"] * 12
    corrected = [float(row["corrected_rate"]) for row in rates if row["camera"] == "camera-0"]
    assert corrected == pytest.approx([0, 0, 0.7, 0.7], abs=0.2)
    assert float(table("survey-agreement.csv")[0]["correlation"]) > 0.95
    assert all(Path(f"{name}.pdf").stat().st_size for name in ("labels", "scores-precision", "trend", "survey"))

    run_command("reanalyse", "--model", "lle-1/lle.maskwatch", "--switch")
    Path("by-lle.csv").write_text(run_command("rates", "--group", "all", "--format", "csv"))
    assert [float(row["mask_rate"]) for row in table("by-lle.csv")] == pytest.approx([0, 0, 0.7, 0.7], abs=0.15)
