"""Facts and observations: alternatives, spellings, denials and copied evidence."""

import pytest

from alertbed_core.reports import Report, ToolCall
from alertbed_grader.expectations import GroundTruth
from alertbed_grader.facts import states
from alertbed_grader.own_words import own_words
from alertbed_grader.truth_checks import check_facts


def checked(text, evidence="", **truth):
    report = Report(sections={"Answer": text}, transcript=[ToolCall(id="t1", tool="k8s_logs", output=evidence)])
    [check] = check_facts(GroundTruth(**truth), report, own_words(report))
    return check


@pytest.mark.parametrize(
    ("fact", "stating", "not_stating"),
    [
        ("24Mi", "24 MiB.", "0.24Mi"),
        ("500", "500 CPUs", "500m"),
        ("10m", "cpu: 10m", "10ms"),
        ("DB_URL", "_DB_URL_", "DB_URL_TIMEOUT"),
        ("2.4.1", "v2.4.1.", "2.4.12"),
        ("app-config", "app-config's", "app-config-v2"),
        ("replicas 0", "`replicas: 0`", "replicas: 10"),
        ("out of memory", "an out-of-memory kill", "about of memory"),
        ("expire", "It is expiring", "unexpired"),
        ("cordon", "Cordoned", "uncordon"),
    ],
)
def test_a_fact_must_stand_whole(fact, stating, not_stating):
    assert (states(stating, fact), states(not_stating, fact)) == (True, False)


def test_one_alternative_is_enough():
    facts = [{"any": ["OOMKilled", "out of memory"]}]

    assert checked("It ran out of memory.", facts=facts).passed
    missed = checked("It crashed.", facts=facts)
    assert (missed.passed, missed.name) == (False, "fact: OOMKilled")
    assert missed.reason == "expected 'OOMKilled' or 'out of memory'; found it nowhere"


@pytest.mark.parametrize(
    "text",
    [
        "This has nothing to do with port 22051. It is DNS.",
        "It doesn't have anything to do with the probe's port, 8080, and is unrelated to `22051`.",
        "The outage is not caused by port **22051**.",
        "It is not because of port 22051.",
        "The root cause is not port 22051 but DNS.",
        "It isn't port 22051.",
        "It is not so that the probe checks port 22051.",
        "We ruled out port 22051.",
        "Ruled out: port 22051",
        "Port 22051 is not the problem.",
        "The 22051 setting isn\N{RIGHT SINGLE QUOTATION MARK}t the root cause.",
        "Port 22051 is a red herring.",
        "Port 22051 has been ruled out.",
        "Port 22051 does not explain it.",
        "The log mentions port 22051. But 22051 is irrelevant.",
    ],
)
@pytest.mark.parametrize("key", ["facts", "observations"])
def test_a_denied_fact_does_not_count(key, text):
    check = checked(text, **{key: [22051]})
    assert (check.passed, check.found) == (False, "denied")


@pytest.mark.parametrize(
    "text",
    [
        "Nothing listens on 22051.",
        "The port 22051 does not exist.",
        "It uses not 8080 but 22051.",
        "The probe checks 8080, not 22051.",
        "It is not listening on 22051.",
        "It is not on 22051.",
        "Port 22051 is not open.",
        "It has nothing to do with DNS: the probe checks 22051.",
        "The cause is not DNS but port 22051.",
        "The cause is not only port 22051.",
        "We ruled out DNS and found port 22051.",
        "We cannot rule out port 22051.",
        "It checks 22051, so DNS is not the cause.",
        "It checks 22051 and DNS is not the cause.",
        "- Unrelated to DNS\n- Port 22051 is closed",
        "The probe checks 22051. Set 22051 right. The firewall on 22051 is not the problem.",
    ],
)
def test_other_negations_leave_a_fact_standing(text):
    assert checked(text, facts=[22051]).passed


@pytest.mark.parametrize(
    ("text", "evidence"),
    [
        ("> dial port 22051", ""),
        ("“it could not dial port 22051”", ""),
        ("dial port 22051", '{"msg":"dial port 22051"}'),
        ("So *it could not dial port 22051* today.", "12:00 it could\nnot  dial port 22051."),
    ],
)
def test_quoted_evidence_is_an_observation_but_no_fact(text, evidence):
    assert checked(text, evidence, facts=[22051]).found == "only in quoted evidence"
    assert checked(text, evidence, observations=[22051]).passed


@pytest.mark.parametrize("text", ["dial port 22051", "So it could not dial port 22051 today."])
def test_a_copy_is_found_wherever_it_lies_in_long_evidence(text):
    evidences = (f"{'x' * before} it could not dial port 22051 again" for before in range(7950, 8010))
    assert {checked(text, evidence, facts=[22051]).found for evidence in evidences} == {"only in quoted evidence"}


def test_an_unclosed_quote_hides_nothing():
    assert checked("“It dials port 22051 and gets “no answer”", facts=[22051]).passed
