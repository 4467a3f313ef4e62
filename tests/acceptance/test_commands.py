import json
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import requests
import typer

from maskwatch.cli.main import app
from tests.processes import Service, environment, maskwatch, rows
from tests.servers import wait_for
from tests.studies import START, count_frames, daily, faces, insert_camera, sql

SECRET_URL = "http://admin:hunter2@127.0.0.1:9/a.jpg?token=hunter2"


def test_a_cameras_life(laptop):
    assert "UTC" in maskwatch("cameras", "add", "=quay", SECRET_URL, "--header", "X-Key: hunter2").stderr
    maskwatch("cameras", "edit", "=quay", "--timezone", "europe/paris", "--interval", "60-90")
    count_frames(laptop, 1, [(START, faces(1, 1))])
    exported = maskwatch("cameras", "list", "--format", "csv").stdout
    assert "hunter2" not in exported and "'=quay" in exported
    Path("list.csv").write_text(exported)
    assert "1 unchanged" in maskwatch("cameras", "import", "list.csv").stderr
    assert sql(laptop, "SELECT url, timezone, min_interval FROM cameras") == [(SECRET_URL, "Europe/Paris", 60)]

    said = maskwatch("run", "--once", code=1).stderr + maskwatch("status").stdout
    assert "no camera gave a frame" in said and "failing" in said and "hunter2" not in said

    maskwatch("cameras", "pause", "=quay")
    assert rows("status")[0]["state"] == "paused"
    maskwatch("cameras", "remove", "=quay")
    assert (rows("cameras", "list"), rows("rates")[0]["mask_rate"]) == ([], 0.5)
    maskwatch("cameras", "remove", "=quay", "--purge", code=1, input="n\n")
    assert daily(laptop)
    maskwatch("cameras", "remove", "=quay", "--purge", "--yes")
    assert sql(laptop, "SELECT count(*) FROM cameras UNION SELECT count(*) FROM faces") == [(0,)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("cameras add a file:///etc/passwd", "must begin with"),
        ("cameras add a http://127.0.0.1:9/ --timezone Paris", "Europe/Paris"),
        ("cameras add a http://127.0.0.1:9/ --interval 500-400", "not an interval"),
        ("cameras add plaza http://127.0.0.1:9/", "exists"),
        ("cameras pause Plaza", "did you mean 'plaza'"),
        ("run missing.csv", "no such file"),
        ("zones add plaza count 0 0 1920 1080", "fractions"),
        ("fixtures count 7", "no fixture 7"),
        ("reanalyse --model missing.onnx", "missing.onnx"),
        ("beat", "MASKWATCH_BROKER_URL"),
    ],
)
def test_a_mistake_gets_one_line(laptop, arguments, cause):
    insert_camera(laptop)
    (line,) = maskwatch(*arguments.split(), code=1).stderr.splitlines()
    assert cause in line


def test_a_camera_can_be_tried_before_it_is_added(camera_server, tmp_path):
    (row,) = rows("cameras", "test", camera_server.url("/mjpeg"), "--save", "now.jpg")
    assert (row["outcome"], row["source"], row["bytes"]) == ("ok", "mjpeg", Path("now.jpg").stat().st_size)
    assert rows("cameras", "test", camera_server.url("/nothing"), code=1)[0]["outcome"] == "offline"
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_run_picks_up_a_camera_from_sql_and_stops_cleanly(laptop, camera_server, how):
    with Service("run") as run:
        wait_for(lambda: "No cameras yet" in run.output)
        insert_camera(laptop, url=camera_server.url("/still/a.jpg"), min_interval=1, max_interval=1)
        wait_for(lambda: daily(laptop))
        status = maskwatch("status").stdout
        assert re.search(r"infer: \S+ on (cpu|cuda)", status) and re.search(r"free, which lasts [\d,]+ day", status)
        assert run.stop(how) == 0
        assert "Traceback" not in run.output
    assert sql(laptop, "SELECT count(*) FROM workers UNION SELECT count(started_at) FROM open_attempts") == [(0,)]


def test_run_stops_once_for_a_signal_to_all_its_processes_and_leaves_none_when_killed(laptop):
    for how, status in ((signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGKILL, -signal.SIGKILL)):
        with Service("run", "--no-dashboard") as run:
            wait_for(lambda: "No cameras yet" in run.output)
            children = psutil.Process(run.process.pid).children()
            for child in children if status == 0 else ():
                child.send_signal(how)
            assert run.stop(how) == status
            wait_for(lambda children=children: not any(map(is_alive, children)))
            assert ("Stopped." in run.output, "starts again" in run.output) == (status == 0, False)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_cuda_that_does_not_work_stops_the_run():
    settings = {"MASKWATCH_DEVICE": "cuda", "CUDA_VISIBLE_DEVICES": ""}
    assert "CUDA" in maskwatch("run", code=1, env=settings).stderr


def test_the_demo_counts_its_scenes_apart_from_the_users_study(tmp_path):
    with Service("demo", env={"MASKWATCH_DATABASE_URL": "postgresql://127.0.0.1:9/theirs"}) as demo:
        wait_for(lambda: demo.output.count("demo-station") >= 2)
        metrics = requests.get(re.search(r"http://\S+", demo.output)[0] + "/metrics", timeout=30).text
        _, *settings, effect = re.search(r"(env) (\S+) (\S+) maskwatch (effect .*)", demo.output).groups()
        answer = maskwatch(*effect.split(), env=dict(setting.split("=") for setting in settings))
        assert "difference in differences is +2" in answer.stderr
        assert demo.stop() == 0
        lines = [line.split() for line in demo.output.splitlines() if line.startswith("demo-")][-6:]
        assert "simulated" in demo.output
        assert not Path(re.search(r"data is in (\S+),", demo.output)[1]).exists()
    assert 'maskwatch_cameras{state="ok"} 6.0' in metrics
    assert [float(line[-2][:-1]) for line in lines] == pytest.approx([float(line[-1][:-1]) for line in lines], abs=15)
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize("command", ["--help", "rates", "status"])
def test_quick_commands_load_no_vision_or_queue_library(laptop, command):
    count_frames(laptop, insert_camera(laptop), [(START, faces(1))])
    script = "import atexit, json, sys; atexit.register(lambda: print(json.dumps(list(sys.modules))))"
    script += "; from maskwatch.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", script, command], env=environment(), capture_output=True, check=True)
    heavy = {"alembic", "av", "boto3", "celery", "cv2", "matplotlib", "numpy", "onnxruntime", "redis", "scipy", "torch"}
    assert heavy & set(json.loads(done.stdout.splitlines()[-1])) == set()


def test_help_lists_every_command():
    listed = re.findall(r"^  ([a-z]+)  ", maskwatch("--help").stdout, re.MULTILINE)
    assert sorted(listed) == sorted(typer.main.get_command(app).commands)


def test_matplotlib_is_loaded_before_any_scene_is_drawn():
    """The demo's cameras draw on several threads, and Matplotlib cannot be first imported on two at once."""
    script = "import sys; import maskwatch.simulation.scenes; assert 'matplotlib.cbook' in sys.modules"
    subprocess.run([sys.executable, "-c", script], env=environment(), check=True)
