import subprocess

import pytest

from alertbed_cluster.lab.control import running_lab
from alertbed_cluster.seeding.target import Target
from tests.support.command import ALERTBED
from tests.support.ports import free_port


@pytest.fixture(scope="session")
def bed_address():
    return f"127.0.0.1:{free_port()}"


@pytest.fixture(scope="session")
def lab(tmp_path_factory, bed_address):
    data = tmp_path_factory.mktemp("data")
    try:
        subprocess.run(
            [*ALERTBED, "lab", "up", "--data", data, "--webhook", f"http://{bed_address}/webhook"], check=True
        )
        plan = running_lab(data / "lab")
        yield plan
    finally:
        subprocess.run([*ALERTBED, "lab", "down", "--data", data], check=True)
    assert not any(folder.exists() for folder in (plan.folder, *plan.cgroup_folders()))


@pytest.fixture
def target(lab):
    return Target.of_lab(lab)
