import json
import re
import subprocess
import sys
from itertools import islice

import httpx
import pytest

from maskwatch import detect
from maskwatch.simulation.scenes import scenes
from scheduler.models import pin_model
from tests.processes import MASKWATCH, Service, environment, maskwatch, rows
from tests.servers import wait_for
from tests.totals import add_camera, add_days

pytestmark = pytest.mark.parametrize("study", ["sqlite"], indirect=True)


@pytest.fixture(autouse=True)
def filled(study):
    pin_model(study)
    add_days(study, add_camera(study, "=1+1"), [50, 60, 70])
    add_days(study, add_camera(study, "b"), [30, 40, 50])


def test_rates_is_safe_in_a_spreadsheet_and_loads_nothing_heavy():
    done = maskwatch("rates", "--to", "2020-11-02", "--format", "csv", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.stdout.splitlines()[1].startswith("'=1+1,2020-11-02,80,500,500,10,0.5,")
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sqlalchemy" in loaded
    assert not loaded & {"boto3", "celery", "cv2", "fastapi", "matplotlib", "numpy", "onnxruntime", "scipy"}


@pytest.mark.parametrize(
    ("form", "start", "name"),
    [
        ("csv", "camera,", "Zürich 渋谷".encode()),
        ("excel", "\ufeffcamera,", "渋谷".encode()),
        ("table", "camera ", rb"\u6e0b"),
    ],
)
def test_no_name_is_lost_to_a_windows_code_page(study, form, start, name):
    add_days(study, add_camera(study, "Zürich 渋谷"), [50])
    windows = environment({"PYTHONIOENCODING": "cp1252"})
    printed = subprocess.check_output([*MASKWATCH, "rates", "--format", form], env=windows)
    assert printed.startswith(start.encode()) and name in printed


def test_importing_the_package_loads_nothing_else():
    code = "import sys, maskwatch; print([name for name in sys.modules if name.startswith(('maskwatch.', 'numpy'))])"
    assert subprocess.check_output([sys.executable, "-c", code], env=environment(), text=True) == "[]\n"


def test_trend_and_compare(tmp_path):
    assert [row["pooled_rate"] for row in rows("trend", "--plot", "trend.svg")] == [0.4, 0.5, 0.6]
    (tmp_path / "survey.csv").write_text("date,share\n2020-11-02,45\n2020-11-03,55\n2020-11-04,65\n")
    (found,) = rows("compare", "survey.csv", "--plot", "compare.svg")
    assert (found["correlation"], found["mean_gap"]) == pytest.approx((1, -0.05), abs=1e-3)
    assert "Survey: share" in (tmp_path / "compare.svg").read_text()
    assert "Pooled" in (tmp_path / "trend.svg").read_text()


def test_effect_and_profile(study):
    add_days(study, add_camera(study, "c", "town", tags="shop"), [40] * 7 + [60] * 7)
    (found,) = rows("effect", "2020-11-09", "--region", "town")
    assert found["change_low"] < found["change"] == pytest.approx(0.2, abs=1e-3)
    assert re.search(r"^change +20\.0%$", maskwatch("effect", "2020-11-09", "--tag", "shop").stdout, re.MULTILINE)
    assert [row["hour"] for row in rows("profile", "--by", "hour", "--tag", "shop")] == list(range(8, 18))


def test_calibrating_on_the_detectors_own_faces_leaves_the_rate_as_it_is(tmp_path):
    for number, scene in enumerate(islice(scenes(0, 0.5), 10)):
        (tmp_path / f"{number}.jpg").write_bytes(scene.jpeg)
    found = detect(tmp_path)
    kinds = ["mask", "no_mask", "unsure"]
    labels = {
        "categories": [{"id": n, "name": name} for n, name in enumerate(kinds, 1)],
        "images": [{"id": n, "file_name": f"{n}.jpg"} for n in range(10)],
        "annotations": [
            {"image_id": n, "category_id": kinds.index(face["counted_as"]) + 1, "bbox": [x1, y1, x2 - x1, y2 - y1]}
            for n, picture in enumerate(found)
            for face in picture["faces"]
            for x1, y1, x2, y2 in [face["box"]]
        ],
    }
    (tmp_path / "labels.json").write_text(json.dumps(labels))
    assert [row["recall"] for row in rows("calibrate", "labels.json", "--camera", "=1+1")] == [1, 1, None]
    first = rows("rates")[0]
    assert first["corrected_low"] < first["rate_low"] < first["corrected_rate"] == pytest.approx(first["mask_rate"])


def test_serve_answers_and_stops_cleanly():
    with Service("serve") as service:
        url = wait_for(lambda: re.search(r"http://\S+", service.output), what="the dashboard")[0]
        assert len(httpx.get(f"{url}/api/rates", trust_env=False, timeout=60).json()) == 6
        assert service.stop() == 0
        assert "Traceback" not in service.output
