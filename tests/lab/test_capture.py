"""`alertbed capture` on a real cluster."""

import base64
import json
from pathlib import Path

import pytest

from alertbed_cluster.snapshot.store import Snapshot
from alertbed_core.kube.kubeconfig import write_kubeconfig
from tests.support.command import alertbed
from tests.support.evidence import everything_in, own_namespace, toolbox_for
from tests.support.waiting import eventually

pytestmark = [pytest.mark.lab, pytest.mark.timeout(900)]

PLANTED = {
    "SECRET": "Zq7-from-a-secret",
    "ENV": "Zq7-from-an-env-value",
    "CONFIG": "Zq7-from-a-config-map",
    "APPLIED": "Zq7-from-an-earlier-apply",
    "LOG": "Zq7-from-a-log",
}
MANIFEST = """
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Secret, metadata: {name: vault}, stringData: {stripe: $SECRET, host: db.example.test}}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings}
    data: {app.ini: "pool = 4\\npassword = $CONFIG\\n", note: $APPLIED}
  - apiVersion: v1
    kind: Pod
    metadata: {name: billing}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: main
          image: registry.lab.test/shop/cart:1.8.2
          envFrom: [{secretRef: {name: vault}}]
          env: [{name: DB_PASSWORD, value: $ENV}]
          command:
            - /bin/sh
            - -c
            - >-
              seq 60000; echo "charging with $stripe at $host"; echo "trying $DB_PASSWORD";
              printf '%sen=%s7-from-a-log\\n' tok Zq; sleep 9999
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: of-another-team}
    spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], storageClassName: theirs, hostPath: {path: /none}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: viewer}}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: viewer}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
    subjects: [{kind: ServiceAccount, name: viewer, namespace: billing}]
"""


@pytest.fixture
async def kubectl(lab):
    manifest = MANIFEST
    for place, value in PLANTED.items():
        manifest = manifest.replace(f"${place}", value)
    async with own_namespace(lab, "billing", manifest) as kubectl:
        # This leaves the value in the annotation alone.
        await kubectl("patch", "configmap", "settings", "-p", '{"data": {"note": "changed"}}')

        async def has_logged():
            return PLANTED["LOG"] in (await kubectl("logs", "billing", "--tail=1")).out

        await eventually(has_logged)
        labels = {"alertname": "PaymentsFailing", "namespace": "billing", "pod": "billing"}
        annotations = {"description": f"rejected {PLANTED['SECRET']}"}
        Path("alert.json").write_text(json.dumps([{"labels": labels, "annotations": annotations}]))
        yield kubectl


async def test_no_planted_secret_is_in_the_capture(lab, kubectl, snapshots):
    live = (await kubectl("get", "secrets,configmaps,pods", "-o", "yaml")).out + (await kubectl("logs", "billing")).out
    assert all(value in live for value in PLANTED.values())

    made = await alertbed(
        "capture", "alert.json", "--kubeconfig", lab.kubeconfig, "--prometheus", lab.prometheus, "--out", "case"
    )

    assert (made.status, made.err) == (0, "")
    stored = everything_in(Path("case"))
    assert b"Zq7" not in stored
    assert not any(base64.b64encode(value.encode())[:16] in stored for value in PLANTED.values())
    assert b"charging with [redacted] at db.example.test" in stored
    assert b"pool = 4" in stored
    assert b"of-another-team" not in stored
    notes = Path("case/capture.txt").read_text()
    for place in (
        "vault: data.stripe",
        "env[0].value",
        "data.app.ini",
        "last-applied",
        "3 of its lines",
        "description",
    ):
        assert place in notes
    async with toolbox_for(snapshots, Path("case")) as toolbox:
        places = (("billing", "billing"), ("billing", "absent"), ("kube-system", "absent"))
        calls = [await toolbox.call("k8s_get", {"kind": "pod", "namespace": ns, "name": name}) for ns, name in places]
    assert [call.status for call in calls] == ["ok", "not_found", "not_recorded"]


async def test_a_viewer_of_one_namespace_gets_a_capped_case_and_a_list_of_gaps(lab, kubectl, snapshots):
    token = (await kubectl("create", "token", "viewer")).out.strip()
    write_kubeconfig(Path("viewer"), "viewer", lab.access.model_copy(update={"token": token}))

    made = await alertbed("capture", "alert.json", "--kubeconfig", "viewer", "--max-size", "200kB", "--json")

    folder = Path(made.json["path"])
    assert {"secrets in billing: forbidden", "nodes named node-1: forbidden"} <= set(made.json["gaps"])
    assert sum(len(text) for _, text in Snapshot(folder / "snapshot").logs()) in range(150_000, 200_000)
    async with toolbox_for(snapshots, folder) as toolbox:
        secrets = await toolbox.call("k8s_list", {"kind": "secrets", "namespace": "billing"})
        log = await toolbox.call("k8s_logs", {"namespace": "billing", "pod": "billing", "container": "main"})
    assert secrets.status == "not_recorded"
    assert log.output.startswith("[earlier lines were not recorded")
    assert "\n60000\n" in log.output
