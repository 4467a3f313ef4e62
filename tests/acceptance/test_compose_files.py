"""What `docker compose config` makes of the compose files."""

import subprocess

import pytest

from scheduler.settings import NETWORK_VARIABLES, PREFIX, Settings
from tests.compose import services

PASSWORDS = {"POSTGRES_PASSWORD": "first", "REDIS_PASSWORD": "second", "S3_PASSWORD": "third"}
CLUSTER = PASSWORDS | {"CLUSTER_ADDRESS": "127.0.0.2"}
SETTINGS = {PREFIX + field.upper() for field in Settings.model_fields}
# The stack decides these itself.
FIXED = {PREFIX + name for name in ("HOME", "DATABASE_URL", "BROKER_URL")} | {
    f"{PREFIX}DASHBOARD_{name}" for name in ("HOST", "PORT", "PUBLISHED_ON_LOOPBACK")
}
OWN_KEYS = {"AWS_ACCESS_KEY_ID": "mine", "AWS_SECRET_ACCESS_KEY": "secret"}


def ours(configured):
    """The services that run maskwatch."""
    return {name: service for name, service in configured.items() if service["command"][0] == "maskwatch"}


@pytest.mark.parametrize("overrides", [(), (".gpu",)])
def test_the_stack_is_private_pinned_and_looks_after_itself(overrides):
    for name, service in services(*overrides).items():
        assert {port["host_ip"] for port in service.get("ports", [])} <= {"127.0.0.1"}
        assert service["logging"]["options"]["max-size"]
        assert service.get("pull_policy") in ("never", "build") or "." in service["image"].partition(":")[2]
        assert name == "migrate" or (service["healthcheck"]["test"] and service["restart"] == "unless-stopped")
        assert name not in ("fetch", "infer") or not ({"ports", "container_name"} & service.keys())


@pytest.mark.parametrize("overrides", [(), (".gpu", ".cluster")])
def test_one_image_is_built_for_every_role(overrides):
    configured = ours(services(*overrides, **CLUSTER, RESOLVERS_DATE="2027-01-31", INFER_WORKERS=2))
    assert len({service["image"] for service in configured.values()}) == 1
    (build,) = [service["build"] for service in configured.values() if "build" in service]
    assert build["args"] == {"RESOLVERS_DATE": "2027-01-31"} | ({"EXTRAS": "--extra gpu"} if overrides else {})
    assert configured["infer"]["deploy"]["replicas"] == 2


def test_the_review_runs_only_when_asked_for_and_is_published_on_loopback():
    assert "review" not in services()
    (port,) = services(COMPOSE_PROFILES="review")["review"]["ports"]
    assert (port["host_ip"], port["target"]) == ("127.0.0.1", 8471)


@pytest.mark.parametrize("missing", CLUSTER)
def test_other_machines_join_only_with_passwords(missing):
    assert services(".gpu", ".cluster", **CLUSTER)["s3"]["ports"][0]["host_ip"] == "127.0.0.2"
    with pytest.raises(subprocess.CalledProcessError) as refused:
        services(".cluster", **{name: value for name, value in CLUSTER.items() if name != missing})
    assert missing in refused.value.stderr


def test_a_worker_on_another_machine_needs_no_secrets_volume():
    variables = services(**PASSWORDS, STACK_HOST="127.0.0.2")["fetch"]["environment"]
    assert variables["MASKWATCH_DATABASE_URL"] == "postgresql://maskwatch:first@127.0.0.2:5432/maskwatch"
    assert variables["MASKWATCH_BROKER_URL"] == "redis://:second@127.0.0.2:6379/0"
    assert (variables["AWS_ENDPOINT_URL"], variables["AWS_SECRET_ACCESS_KEY"]) == ("http://127.0.0.2:8333", "third")
    assert "127.0.0.2" in variables["no_proxy"].split(",")


@pytest.mark.parametrize("source", [".env", "shell"])
def test_every_setting_reaches_every_role(source):
    chosen = dict.fromkeys([*SETTINGS, *NETWORK_VARIABLES], "4242")
    configured = services(shell=chosen) if source == "shell" else services(**chosen)
    for service in ours(configured).values():
        passed = {name for name, value in service["environment"].items() if "4242" in (value or "").split(",")}
        assert passed - {"no_proxy"} == chosen.keys() - FIXED - {"SSL_CERT_FILE"}, "list it in docker-compose.yml"
        mounts = {volume["target"]: volume["source"] for volume in service["volumes"]}
        assert mounts[service["environment"]["SSL_CERT_FILE"]] == "./4242"
        assert mounts["/home/maskwatch/files"] == "./files"
    assert configured["dashboard"]["ports"][0]["published"] == "4242"


@pytest.mark.parametrize(
    ("lines", "endpoint", "key"),
    [
        ({"MASKWATCH_FRAMES_URL": "s3://mine"} | OWN_KEYS, None, "mine"),
        ({"MASKWATCH_FRAMES_URL": "s3://mine", "AWS_ENDPOINT_URL": "http://nas"} | OWN_KEYS, "http://nas", "mine"),
        ({"MASKWATCH_FRAMES_URL": "s3://other-bucket"}, "http://s3:8333", "maskwatch"),
        (OWN_KEYS, "http://s3:8333", "maskwatch"),
    ],
)
def test_frames_leave_the_stack_only_for_a_store_with_keys_of_its_own(lines, endpoint, key):
    variables = services(**lines)["fetch"]["environment"]
    assert (variables.get("AWS_ENDPOINT_URL"), variables["AWS_ACCESS_KEY_ID"]) == (endpoint, key)
