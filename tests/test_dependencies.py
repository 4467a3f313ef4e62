"""pyproject.toml and requirements.lock agree, and every dependency has a range that CI can test."""

import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.processes import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
GROUPS = {"": PROJECT["dependencies"], **PROJECT["optional-dependencies"]}
LOCK = (ROOT / "requirements.lock").read_text()
NEVER_CAPPED = {"certifi", "streamlink", "tzdata", "yt-dlp"}


def requirements(*groups):
    return [Requirement(line) for group in groups for line in GROUPS[group]]


def operators(requirement):
    return {bound.operator for bound in requirement.specifier}


def test_every_dependency_has_a_lower_bound():
    assert [each.name for each in requirements(*GROUPS) if ">=" not in operators(each)] == []


@pytest.mark.parametrize("name", sorted(NEVER_CAPPED))
def test_libraries_that_follow_the_outside_world_may_rise(name):
    assert [operators(each) for each in requirements("") if each.name == name] == [{">="}]


def test_the_lock_pins_every_dependency_within_its_range():
    pins = [Requirement(line) for line in LOCK.splitlines() if not line.startswith("#")]
    for wanted in requirements(*GROUPS.keys() - {"train"}):
        versions = [
            bound.version for pin in pins if pin.name == canonicalize_name(wanted.name) for bound in pin.specifier
        ]
        assert versions, f"{wanted.name} is not in requirements.lock: run .ci/lock"
        assert all(version in wanted.specifier for version in versions), (
            f"{wanted} is locked at {versions}: run .ci/lock"
        )


def test_the_lock_names_no_registry():
    assert "://" not in LOCK


def test_the_tests_that_ci_runs_on_the_lower_bounds_exist():
    assert [path for path in (ROOT / ".ci/quick-tests").read_text().split() if not (ROOT / path).exists()] == []
