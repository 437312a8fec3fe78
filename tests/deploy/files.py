"""What is in deploy/, and the programs that read it."""

import json
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml

from alertbed_cluster.lab.programs import helm
from alertbed_core.debian import obtain_programs
from tests.support.paths import ROOT

DEPLOY = ROOT / "deploy"
CHART = DEPLOY / "helm/alertbed"
LEAST_VALUES = {"image": {"repository": "registry.example.com/alertbed"}, "auth": {"existingSecret": "auth"}}


def check(*command, **options):
    """Its output, provided that it succeeds."""
    finished = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def debian(program, package):
    return obtain_programs({program: package})[program]


def values_file(values):
    Path("values.json").write_text(json.dumps(values))
    return "--values=values.json"


def render(**values):
    """The chart's objects, by "Kind/name". A role in another namespace is "Kind/namespace/name"."""
    text = check(helm(), "template", "alertbed", CHART, "--namespace=bed", values_file(LEAST_VALUES | values))
    return {_key(found): found for found in yaml.safe_load_all(text) if found}


def _key(found):
    namespace = found["metadata"].get("namespace")
    return "/".join(filter(None, [found["kind"], namespace != "bed" and namespace, found["metadata"]["name"]]))


@dataclass
class Dockerfile:
    stages: list  # Of (instruction, arguments).

    @classmethod
    def read(cls):
        stages = [[]]
        for line in (DEPLOY / "Dockerfile").read_text().splitlines():
            instruction, _, arguments = line.partition(" ")
            if instruction == "FROM":
                stages.append([])
            stages[-1].append((instruction, arguments))
        return cls(stages[1:])

    @property
    def config(self):
        """That of the image that it would build."""
        last = dict(self.stages[-1])
        return {
            "Entrypoint": json.loads(last["ENTRYPOINT"]),
            "Cmd": json.loads(last["CMD"]),
            "Env": shlex.split(last["ENV"]),
            "User": last["USER"],
            "WorkingDir": last["WORKDIR"],
            "ExposedPorts": {f"{port}/tcp": {} for port in last["EXPOSE"].split()},
        }

    @property
    def variables(self):
        return dict(pair.split("=", 1) for pair in self.config["Env"])
