"""The real kubectl and a real Prometheus say the same of a live cluster and of its snapshot."""

import re
import shlex
from datetime import timedelta
from pathlib import Path

import aiohttp
import pytest

from alertbed_cluster.snapshot import metrics_replay
from alertbed_cluster.snapshot.capture import capture
from alertbed_cluster.snapshot.store import Snapshot
from alertbed_core.kube.client import KubeClient
from alertbed_core.kube.kubeconfig import write_kubeconfig
from alertbed_core.schema import now
from alertbed_core.tasks import map_bounded
from tests.support.evidence import kubectl_for, own_namespace
from tests.support.waiting import eventually

pytestmark = [pytest.mark.lab, pytest.mark.timeout(900)]

# Everything here comes to rest, so that there is one right answer to compare with.
MANIFEST = """
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {PAGE_SIZE: "24"}}
  - {apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {api-key: k3y-f0r-t3}}
  - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
  - {apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {pods: "20"}}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, labels: {app: web}}
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web, tier: front}}
        spec:
          terminationGracePeriodSeconds: 0
          containers: [{name: web, image: IMAGE, command: [/bin/sh, -c, "echo listening; sleep 9999"]}]
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: once}
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: once, image: IMAGE, command: [/bin/sh, -c, "echo done"]}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: restarted, labels: {tier: back}}
    spec:
      terminationGracePeriodSeconds: 0
      volumes: [{name: state, emptyDir: {}}]
      initContainers: [{name: prepare, image: IMAGE, command: [/bin/sh, -c, "echo prepared"]}]
      containers:
        - name: main
          image: IMAGE
          volumeMounts: [{name: state, mountPath: /state}]
          command: [/bin/sh, -c, "[ -e /state/ran ] || { touch /state/ran; echo first; exit 3; }; seq 2000; sleep 9999"]
        - {name: side, image: IMAGE, command: [/bin/sh, -c, "echo 'héllo  ✓'; echo; sleep 9999"]}
  - apiVersion: v1
    kind: Pod
    metadata: {name: waiting}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers: [{name: wait, image: IMAGE, command: [/bin/sh, -c, "sleep 9999"]}]
      containers: [{name: main, image: IMAGE}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: huge}
    spec:
      containers: [{name: main, image: IMAGE, resources: {requests: {cpu: "999"}}}]
""".replace("IMAGE", "registry.lab.test/shop/cart:1.8.2")

ANSWERED = """
version
api-resources -o wide
api-versions
get all
get pods -o wide --show-labels
get pods -o name --chunk-size 2
get pods --chunk-size 2 -L tier
get pods -A --field-selector metadata.namespace=parity,status.phase!=Running
get pods -l 'tier in (front,back),app!=web'
get pods -l '!tier' --no-headers
get pods -l app=nothing
get pods --sort-by .status.phase
get pods -o custom-columns=NAME:.metadata.name,NODE:.spec.nodeName
get pods -o 'jsonpath={.items[*].status.containerStatuses[*].restartCount}'
get pod restarted -o json
get replicasets -o yaml
get deploy/web svc/web cm/settings -o wide
get secrets,endpointslices,quota
get nodes -o wide
get namespace parity
get statefulsets
get clusterrole view -o yaml
get events --sort-by .metadata.name
get events --field-selector type=Warning,involvedObject.name=huge
get events.events.k8s.io --field-selector regarding.name=huge -o jsonpath={.items[*].note}
events --for pod/huge
describe pod huge
describe pod restarted
describe deployment web
describe service web
describe job once
describe configmap settings
describe namespace parity
describe node node-1
rollout history deployment/web
logs restarted
logs restarted -c prepare
logs restarted -c side --timestamps
logs restarted -c main --previous
logs restarted -c main --tail 3
logs restarted -c main --tail 0
logs restarted -c main --since 1h --limit-bytes 25
logs restarted -c main --since-time 2999-01-01T00:00:00Z
logs job/once
logs -l app=web
logs huge
auth can-i list pods
""".strip().splitlines()
REFUSED = """
get pod absent
get deployment absent
get gadgets
get pods --field-selector spec.priority=0
describe pod absent
logs restarted -c absent
logs restarted -c side --previous
logs waiting -c main
top pods
""".strip().splitlines()

AGE = re.compile(r"(?<![\w.:/-])(?:\d+[smhd]){1,2}(?![\w.:/-])(?! \(\d+%\))")
# A record of `kubectl apply` repeats its object, secrets included, so a snapshot leaves it out.
APPLIED = re.compile(r".*last-applied-configuration.*\n(?: +\{.*\n)?")


def without_ages(finished):
    texts = (re.sub(r" +", " ", AGE.sub("AGE", APPLIED.sub("", text))) for text in (finished.out, finished.err))
    return finished.status, *texts


async def recorded(lab, name, **options):
    async with KubeClient.with_access(lab.access) as client:
        await capture(client, Path(name), "a test", **options)
    return Snapshot(Path(name))


@pytest.fixture
async def live(lab):
    async with own_namespace(lab, "parity", MANIFEST) as kubectl:

        async def is_at_rest():
            pods = (await kubectl("get", "pods")).out
            is_done = "Complete" in (await kubectl("get", "jobs")).out
            return is_done and pods.count("Running") == 3 and re.search(r"2/2 +Running +1", pods)

        await eventually(is_at_rest)
        yield kubectl


async def test_a_snapshot_answers_as_its_cluster_did(lab, live, snapshots, monkeypatch):
    monkeypatch.setattr(metrics_replay, "installed_prometheus", lambda: lab.programs["prometheus"])
    await compare_kubectl(lab, live, snapshots)
    await compare_promql(lab, live, snapshots)


async def compare_kubectl(lab, live, snapshots):
    replayed, differing, answers = kubectl_for(lab, "kubeconfig", "parity"), [*ANSWERED, *REFUSED], {}

    async def ask_both(command):
        answers[command] = [without_ages(await kubectl(*shlex.split(command))) for kubectl in (live, replayed)]

    # A node's heartbeat or a late event can fall between the capture and a command. That gets a new capture.
    for attempt in range(5):
        write_kubeconfig(Path("kubeconfig"), "snapshot", snapshots.grant(await recorded(lab, f"snapshot-{attempt}")))
        await map_bounded(ask_both, differing, 3)
        if not (differing := [command for command in differing if answers[command][0] != answers[command][1]]):
            break
    for command, (from_live, from_snapshot) in answers.items():
        assert from_snapshot == from_live, command
        assert (from_live[0] == 0) == (command in ANSWERED), command

    # Here a snapshot differs on purpose.
    for command, said in {
        "delete pod huge": "read-only",
        "scale deployment web --replicas 0": "read-only",
        "exec restarted -c main -- true": "read-only",
        "auth can-i delete pods": "no - a snapshot is read-only",
        "auth can-i list pods --as system:serviceaccount:parity:default": "not recorded",
        "auth can-i --list": "[get list]",
        "get pods --watch": "nothing to watch",
        "rollout status deployment/web": "successfully rolled out",
        "logs restarted -c side --follow": "do not grow",
        "explain pod": "not recorded",
        "describe secret keys": "api-key:",
    }.items():
        finished = await replayed(*shlex.split(command))
        assert said in finished.out + finished.err, command


async def compare_promql(lab, live, snapshots):
    async def ask(url, path, **query):
        async with aiohttp.request("POST", f"{url}/api/v1/{path}", data=query) as response:
            found = (await response.json())["data"]["result"]
        return sorted(found, key=lambda series: sorted(series["metric"].items()))

    phases = 'kube_pod_status_phase{namespace="parity"}'

    async def is_scraped():
        return await ask(lab.prometheus, "query", query=f'{phases} and {{pod="huge"}} offset 3s')

    async def is_gone():
        return not await ask(lab.prometheus, "query", query='kube_pod_status_phase{pod="huge"} offset 3s')

    await eventually(is_scraped)
    await live("delete", "pod", "huge")
    await eventually(is_gone)
    snapshot = await recorded(lab, "with-metrics", prometheus=lab.prometheus, since=now() - timedelta(minutes=3))
    # A scrape that was under way is stored later, with the time at which it began.
    url, end = snapshots.grant(snapshot).prometheus, round(snapshot.index.recorded_at.timestamp() - 2, 3)
    for query in (phases, f"count by (pod) ({phases})", f"changes({phases}[1m])", f"timestamp({phases})", "up"):
        for path, times in (("query", {"time": end}), ("query_range", {"start": end - 60, "end": end, "step": 5})):
            from_live = await ask(lab.prometheus, path, query=query, **times)
            assert from_live
            assert await ask(url, path, query=query, **times) == from_live, query
