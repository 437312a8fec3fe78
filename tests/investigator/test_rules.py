"""The rules against faults that are not among the bundled cases, recorded from a real cluster."""

from datetime import timedelta

import pytest

from alertbed_core.bus.trials import ClusterAccess
from alertbed_core.kube.client import KubeClient
from alertbed_core.settings import Settings
from alertbed_grader.grading import grade_without_case
from alertbed_investigator.investigation import InvestigationError, investigate
from alertbed_investigator.llm.briefing import read_first_evidence
from alertbed_investigator.rules.evidence import Evidence
from alertbed_investigator.rules.investigator import investigate_by_rules
from alertbed_investigator.rules.starts import leads_from
from alertbed_investigator.rules.symptoms import last_symptom, latest_lines
from alertbed_investigator.rules.wording import of_symptom
from alertbed_investigator.tools.cluster import Cluster
from alertbed_investigator.tools.toolbox import Toolbox
from tests.support.alerts import body, problem
from tests.support.evidence import kubernetes_toolbox, toolbox_for
from tests.support.paths import CASES, ZOO

ISTIO_CART = {"destination_workload": "cart", "destination_workload_namespace": "shop"}
BOUND_CLAIM = {"namespace": "shop", "persistentvolumeclaim": "recommender-model"}


def about(**labels):
    return problem(body({"labels": {"alertname": "KubeDeploymentReplicasMismatch", "namespace": "zoo"} | labels}))


@pytest.mark.parametrize(
    ("labels", "cause", "culprit", "fact"),
    [
        ({"deployment": "ant"}, "no_fault", None, "healthy"),
        ({"deployment": "ant", "alertname": "HighLatency"}, "unknown", None, "cannot be told"),
        ({"deployment": "bat"}, "missing_secret", "Deployment/zoo/bat", "passphrase"),
        ({"deployment": "cod"}, "missing_secret", "Deployment/zoo/cod", "cod-tls"),
        ({"deployment": "doe"}, "bad_command", "Deployment/zoo/doe", "/app/serve"),
        ({"deployment": "eel"}, "scheduling_constraint", "Deployment/zoo/eel", "disk=nvme"),
        ({"deployment": "fox"}, "volume_unavailable", "PersistentVolumeClaim/zoo/fox-data", "fast does not exist"),
        ({"persistentvolumeclaim": "fox-data"}, "volume_unavailable", "PersistentVolumeClaim/zoo/fox-data", "fast"),
        ({"deployment": "gnu"}, "file_permission", "Deployment/zoo/gnu", "/etc/state"),
        ({"deployment": "hen"}, "disk_full", "Deployment/zoo/hen", "/data/f"),
        ({"deployment": "ibis"}, "dns_failure", "Deployment/zoo/ibis", "ledgr"),
        ({"deployment": "jay"}, "dependency_unavailable", "Deployment/zoo/jay-store", "0 replicas"),
        ({"deployment": "koi"}, "service_misconfigured", "Service/zoo/koi-store", "app=koi-storage"),
        ({"deployment": "lynx"}, "service_misconfigured", "Service/zoo/lynx-store", "9090"),
        ({"deployment": "mole"}, "missing_configmap", "StatefulSet/zoo/mole-store", "mole-settings"),
        ({"deployment": "newt"}, "probe_misconfigured", "Deployment/zoo/newt", "/ready"),
        ({"deployment": "owl"}, "probe_misconfigured", "Deployment/zoo/owl", "liveness"),
        ({"deployment": "pig"}, "missing_env_var", "Deployment/zoo/pig", "SCHEMA_VERSION"),
        ({"deployment": "quail"}, "rbac_denied", "Deployment/zoo/quail", "ServiceAccount quail"),
        ({"deployment": "ram"}, "registry_unreachable", "Deployment/zoo/ram", "images.elsewhere.test"),
        ({"deployment": "seal"}, "unknown", None, "cannot be told"),
        ({"daemonset": "toad"}, "out_of_memory", "DaemonSet/zoo/toad", "20Mi"),
        ({"job_name": "urchin"}, "deadline_exceeded", "Job/zoo/urchin", "10"),
        ({"deployment": "vole", "namespace": "pen"}, "quota_exceeded", "Deployment/pen/vole", "pods=0"),
        ({"deployment": "absent"}, "unknown", None, "not found"),
        ({"node": "node-1"}, "unknown", None, "cannot be told"),
    ],
)
async def test_the_trail_leads_to_the_cause(snapshots, labels, cause, culprit, fact):
    asked = about(**labels)
    async with toolbox_for(snapshots, ZOO) as toolbox:
        report = await investigate(investigate_by_rules, asked, toolbox, timedelta(minutes=1))

    assert (report.diagnosis.cause, report.diagnosis.culprit) == (cause, culprit)
    assert fact in report.sections["Root Cause Analysis"]
    assert bool(report.diagnosis.citations) == (cause != "unknown")
    assert all(check.passed for check in grade_without_case(report, asked.contract, "").checks)


@pytest.mark.parametrize(
    ("case", "labels", "culprit", "fact"),
    [
        ("node-down", {"job": "node-exporter", "instance": "10.244.0.1:9100"}, "Node/node-1", "Ready is Unknown"),
        ("node-down", {"job": "node-exporter", "instance": "192.0.2.99:9100"}, None, "cannot be told"),
        (
            "frontend-quota",
            {"namespace": "shop", "resourcequota": "team-shop"},
            "ResourceQuota/shop/team-shop",
            "10 of 10",
        ),
        ("cart-memory-limit", ISTIO_CART, "Deployment/shop/cart", "24Mi"),
        ("cart-memory-limit", {"instance": "http://cart.shop.svc:8080/up"}, "Deployment/shop/cart", "24Mi"),
        ("recommender-lock-volume", BOUND_CLAIM, "Deployment/shop/recommender", "lock"),
    ],
)
async def test_the_trail_starts_from_a_subject_that_is_no_workload(snapshots, case, labels, culprit, fact):
    async with toolbox_for(snapshots, CASES / case) as toolbox:
        report = await investigate_by_rules(problem(body({"labels": labels})), toolbox)
    assert report.diagnosis.culprit == culprit
    assert fact in report.sections["Root Cause Analysis"]


@pytest.mark.parametrize(
    ("kind", "spec", "lead"),
    [
        ("HorizontalPodAutoscaler", {"scaleTargetRef": {"kind": "StatefulSet", "name": "cart"}}, "StatefulSet"),
        ("ScaledObject", {"scaleTargetRef": {"name": "cart"}}, "Deployment"),
        ("Ingress", {"rules": [{"http": {"paths": [{"backend": {"service": {"name": "cart"}}}]}}, {}]}, "Service"),
        ("PodDisruptionBudget", {"selector": {"matchLabels": {"app": "cart"}}}, "Deployment"),
    ],
)
async def test_what_a_subject_stands_for(snapshots, kind, spec, lead):
    subject = {"kind": kind, "metadata": {"namespace": "shop", "name": "any"}, "spec": spec}
    async with toolbox_for(snapshots, CASES / "cart-memory-limit") as toolbox:
        leads = await leads_from(Evidence(toolbox), subject)
    assert {str(found.owner()) for found in leads} == {f"{lead}/shop/cart"}


async def test_a_finding_in_a_mass_says_which_subject_it_is_for(snapshots):
    asked = problem(body(*({"labels": {"alertname": "KubeNodeNotReady", "node": f"node-{n}"}} for n in range(9))))
    asked.incident.subject = asked.incident.subject.folded()
    async with toolbox_for(snapshots, CASES / "node-down") as toolbox:
        report = await investigate_by_rules(asked, toolbox)
    assert "this was found for Node/node-1. The others may differ" in report.sections["Root Cause Analysis"]


async def test_a_model_is_first_shown_the_node_that_a_host_is(snapshots):
    asked = problem(body({"labels": {"job": "node-exporter", "instance": "10.244.0.1:9100"}}))
    async with toolbox_for(snapshots, CASES / "node-down") as toolbox:
        await read_first_evidence(asked.incident, toolbox)
    last = toolbox.transcript[-1]
    assert (last.tool, last.arguments["name"], last.status) == ("k8s_describe", "node-1", "ok")


async def test_the_contract_decides_the_sections(snapshots):
    contract = Settings(sections={"Why": "", "Next Steps": "", "Blame": "Name the cause", "Evidence": False}).sections
    async with toolbox_for(snapshots, CASES / "cart-memory-limit") as toolbox:
        report = await investigate_by_rules(problem(contract=contract), toolbox)
    assert list(report.sections) == ["Why", "Next Steps", "Blame"]
    assert "OOMKilled" in report.sections["Blame"]


async def test_with_no_cluster_it_abstains():
    assert (await investigate_by_rules(problem(), Toolbox())).diagnosis.cause == "unknown"


async def test_a_cluster_that_refuses_our_token_is_an_error_and_not_an_abstention(snapshots):
    access = ClusterAccess(server=snapshots.url, token="stale", certificate_authority=snapshots._authority)
    async with KubeClient.with_access(access) as client:
        with pytest.raises(InvestigationError, match="Unauthorized"):
            await investigate(investigate_by_rules, problem(), kubernetes_toolbox(client), timedelta(minutes=1))


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("KeyError: 'DATABASE_URL'", "missing_env_var"),
        ("FATAL: required environment variable SMTP_HOST is not set", "missing_env_var"),
        ('FATAL: password authentication failed for user "app"', "bad_credentials"),
        ("Get https://api: x509: certificate has expired: connection refused", "certificate_invalid"),
        ('nginx: [emerg] unknown directive "lisen" in /etc/nginx/nginx.conf:3', "invalid_config"),
        ("OSError: [Errno 28] No space left on device\nRuntimeError: giving up", "disk_full"),
        ("ZeroDivisionError: division by zero", "application_error"),
        ("INFO LOG_LEVEL is not set, using the default", None),
        ("ERROR something is missing", None),
    ],
)
def test_what_a_last_log_line_means(log, cause):
    symptom = last_symptom(log)
    assert (symptom and symptom.meaning.cause) == cause


@pytest.mark.parametrize(
    ("turns", "lines_since", "is_current"), [(1, 4, True), (1, 5, False), (3, 7, True), (3, 15, True), (3, 16, False)]
)
def test_an_error_is_over_only_when_it_would_have_come_again(turns, lines_since, is_current):
    log = ("GET / 200\n" * 7 + "connection refused\n") * turns + "GET / 200\n" * lines_since
    assert bool(last_symptom(latest_lines(log))) == is_current


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("dial tcp: lookup ledger.bank on 10.96.0.10:53: no such host", "cannot resolve ledger.bank."),
        ("10:15:03 Error: connect ECONNREFUSED 10.96.4.2:6379", "gets no answer from 10.96.4.2:6379."),
        ('FATAL: password authentication failed for user "app"', "signs in as app,"),
        ("sh: 1: gunicorn: not found", "is told to run gunicorn,"),
        ("flag provided but unknown flag: --prot", "is started with --prot,"),
        ("java.lang.IllegalStateException: no bean", "stops on an unhandled IllegalStateException"),
        (
            "write /var/db/wal/7: no space left on device",
            "has no room left to write /var/db/wal/7. That is on the Pers",
        ),
        ("write /var/dbx: no space left on device", "has no room left to write /var/dbx. That is on an emptyDir"),
        ("disk is full", "has no room left to write. Its log says: disk is full"),
    ],
)
def test_the_deciding_value_of_a_log_line_is_said_in_a_sentence(line, said):
    volumes = [{"name": "var", "emptyDir": {}}, {"name": "db", "persistentVolumeClaim": {"claimName": "db"}}]
    container = {"volumeMounts": [{"name": "var", "mountPath": "/var"}, {"name": "db", "mountPath": "/var/db/"}]}
    assert of_symptom(last_symptom(line), {"spec": {"volumes": volumes}}, container).startswith(said)


async def test_a_log_that_is_read_during_a_restart_is_read_again(snapshots, monkeypatch):
    recorded, reads = KubeClient.logs, []

    async def logs(client, *arguments, **options):
        reads.append(text := await recorded(client, *arguments, **options))
        return "" if len(reads) == 1 else text

    monkeypatch.setattr(KubeClient, "logs", logs)
    async with toolbox_for(snapshots, ZOO) as toolbox:
        toolbox.cluster = Cluster(is_our_own=True)
        report = await investigate(investigate_by_rules, about(deployment="ibis"), toolbox, timedelta(minutes=1))

    assert reads[1].startswith("unable to retrieve container logs")
    assert report.diagnosis.cause == "dns_failure"


async def test_a_log_that_a_snapshot_lacks_is_not_waited_for(snapshots):
    asked = about(namespace="shop", deployment="sessions")
    async with toolbox_for(snapshots, CASES / "sessions-directive") as toolbox:
        report = await investigate(investigate_by_rules, asked, toolbox, timedelta(minutes=1))

    assert [call.status for call in report.transcript if call.tool == "k8s_logs"] == ["ok", "not_found"]
