"""The Dockerfile and the Compose file, as far as they can be checked without a Docker daemon."""

import json
import os
import re
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from alertbed_cluster.lab.programs import from_conda_forge
from alertbed_core.files import read_toml
from alertbed_core.settings import cache_folder
from tests.deploy.commands import listening_port, running, unknown_settings
from tests.deploy.files import DEPLOY, Dockerfile, check, debian
from tests.support.command import run_program
from tests.support.paths import ROOT

PROJECT = read_toml(ROOT / "pyproject.toml")
SERVICES = ("receiver", "investigator", "grader", "page")


def test_the_build_context_is_what_the_wheel_needs_and_no_more():
    patterns = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    wheel = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {Path(path).parts[0] for path in (*wheel["packages"], *wheel["force-include"])}
    needed |= {"pyproject.toml", "requirements.lock", PROJECT["project"]["readme"]}
    assert patterns[0] == "*"
    assert {pattern[1:] for pattern in patterns if pattern.startswith("!")} == needed
    assert all((ROOT / name).exists() for name in needed)


def test_the_image_runs_our_command_from_what_was_built_and_not_as_root():
    dockerfile = Dockerfile.read()
    build, final = dockerfile.stages
    _, source, place = dict(final)["COPY"].split()
    assert source == place  # A virtual environment cannot be moved.
    assert any(f"venv {source} && {source}/bin/pip install -r requirements.lock" in step for _, step in build)
    assert dockerfile.variables["PATH"].startswith(f"{place}/bin:")
    assert dockerfile.config["Entrypoint"] == list(PROJECT["project"]["scripts"])
    assert re.fullmatch(r"[1-9]\d*:[1-9]\d*", dockerfile.config["User"])
    assert not unknown_settings(dockerfile.variables)


def compose_config(**variables):
    program = from_conda_forge(cache_folder() / "compose", ["docker-compose"], ["docker-compose"])["docker-compose"]
    command = (program, f"--file={DEPLOY}/compose.yaml", f"--env-file={os.devnull}", "config", "--format=json")
    return json.loads(check(*command, env=os.environ | {"ALERTBED_WEBHOOK_TOKEN": "not-a-real-token"} | variables))


@pytest.mark.lab
def test_compose_accepts_its_file_and_the_parts_find_each_other():
    services = compose_config()["services"]
    for service in services.values():
        assert all(Path(mount["source"]).exists() for mount in service.get("volumes", []) if mount["type"] == "bind")
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
    for service in map(services.get, SERVICES):
        assert Path(service["build"]["context"], service["build"]["dockerfile"]) == DEPLOY / "Dockerfile"
        assert not unknown_settings(service["environment"])
        port = listening_port(service["command"])
        assert {int(service["environment"]["HEALTH_PORT"]), *(p["target"] for p in service.get("ports", []))} == {port}
        assert f"{port}/tcp" in Dockerfile.read().config["ExposedPorts"]

    alertmanager = services["alertmanager"]
    (webhook,) = yaml.safe_load((DEPLOY / "alertmanager.yaml").read_text())["receivers"][1]["webhook_configs"]
    address = urlsplit(webhook["url"])
    assert listening_port(services[address.hostname]["command"]) == address.port
    assert webhook["http_config"]["authorization"]["credentials_file"] == alertmanager["secrets"][0]["target"]
    assert f"--config.file={alertmanager['volumes'][0]['target']}" in alertmanager["command"]


@pytest.mark.lab
def test_the_investigator_is_given_a_cluster_only_if_one_is_named():
    assert not compose_config()["services"]["investigator"]["environment"]["ALERTBED_KUBECONFIG"]
    investigator = compose_config(BED_KUBECONFIG="/home/me/staging")["services"]["investigator"]
    (mount,) = investigator["volumes"]
    assert (mount["source"], mount["target"]) == (
        "/home/me/staging",
        investigator["environment"]["ALERTBED_KUBECONFIG"],
    )


@pytest.mark.lab
@pytest.mark.parametrize("name", SERVICES)
async def test_each_of_composes_commands_starts_and_passes_its_health_check(name, nats):
    service = compose_config()["services"][name]
    arguments = service["command"]
    for mount in service.get("volumes", []):
        arguments = [word.replace(mount["target"], mount["source"]) for word in arguments]
    variables = {name: value for name, value in service["environment"].items() if value} | {"ALERTBED_NATS": nats[0]}
    health_check = (sys.executable, *service["healthcheck"]["test"][2:])
    async with running(arguments, variables) as port:
        assert (await run_program(*health_check, env={"HEALTH_PORT": str(port)})).status == 0
    assert (await run_program(*health_check, env={"HEALTH_PORT": str(port)})).status == 1


def test_nats_knows_the_flags_that_compose_gives_it():
    flags = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]["nats"]["command"]
    # It reads its flags in order, and stops at one that it does not know.
    assert check(debian("nats-server", "nats-server"), *flags, "--version").startswith("nats-server: v")
