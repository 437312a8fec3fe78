"""Runs every check on every case. docs/lint.md describes them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict

from alertbed.cases.case import BrokenCase, Case
from alertbed.cases.loading import Corpus
from alertbed.cases.telltales import Telltales
from alertbed.lint.alert import check_alert
from alertbed.lint.evidence import Evidence
from alertbed.lint.facts import check_facts
from alertbed.lint.findings import Finding, Flaw, Linted, merged
from alertbed.lint.form import check_match, check_warnings
from alertbed.lint.names import check_names
from alertbed.lint.proof import check_proof
from alertbed.lint.secret_values import check_secrets
from alertbed.lint.seeding import check_seeding
from alertbed_core.errors import InputError
from alertbed_core.redaction import redact_text
from alertbed_core.schema import suggestion
from alertbed_core.settings import Settings

LOAD = "load"  # Not among the checks, so that it cannot be waived.
CHECKS: dict[str, Callable[[Evidence], Iterable[Flaw]]] = {
    "names": check_names,
    "alert": check_alert,
    "seeding": check_seeding,
    "facts": check_facts,
    "proof": check_proof,
    "secrets": check_secrets,
    "match": check_match,
    "warnings": check_warnings,
}


def _findings(check: str, flaws: Iterable[Flaw], *, waived: bool = False) -> list[Finding]:
    # A problem quotes the case, and lint's output ends up in CI logs.
    return [
        Finding(**asdict(flaw) | {"problem": redact_text(flaw.problem)}, check=check, waived=waived)
        for flaw in merged(flaws)
    ]


def _unreadable(error: str) -> Iterator[Flaw]:
    for line in error.splitlines():
        file, *problem = line.split(": ", 1)
        yield Flaw(file if problem else "", "", "".join(problem) or file, "Mend it: `run` cannot use the case either.")


def _unknown_waivers(evidence: Evidence) -> Iterator[Flaw]:
    for at, name in enumerate(evidence.case.file.lint_ignore):
        if name not in CHECKS:
            place = evidence.key_place("lint_ignore", at)
            yield Flaw(*place, f"{name!r} is not a check that can be waived", suggestion(name, CHECKS))


def _is_read_live(evidence: Evidence) -> bool:
    """Whether its evidence exists, but not in its folder."""
    case, recording, settings = evidence.case, evidence.recording, evidence.settings
    has_tools = bool(not recording or recording.toolsets or settings.toolsets or settings.toolset_files)
    return not evidence.has_recording and (has_tools or case.file.seeds_anything(case.folder))


def lint_case(case: Case, settings: Settings) -> Linted:
    truth = case.file.ground_truth
    evidence = Evidence(case, settings, Telltales(settings.vocabulary.causes, truth.cause if truth else []))
    linted, checks = Linted(case=case.id, findings=_findings(LOAD, _unknown_waivers(evidence))), dict(CHECKS)
    try:
        evidence.read()
    except InputError as error:
        linted.findings += _findings(LOAD, _unreadable(str(error)))
        del checks["facts"], checks["proof"]  # What they need may well be in what could not be read.
    else:
        if _is_read_live(evidence):
            linted.notes.append("it has no snapshot or cassette, so its evidence was not checked")
            del checks["facts"]
    for name, check in checks.items():
        try:
            linted.findings += _findings(name, check(evidence), waived=name in case.file.lint_ignore)
        except InputError as error:
            # Several checks may need the same file.
            linted.findings += [one for one in _findings(LOAD, _unreadable(str(error))) if one not in linted.findings]
    return linted


def _lint_broken(case: BrokenCase) -> Linted:
    return Linted(case=case.id, findings=_findings(LOAD, _unreadable(case.error)))


def lint(corpus: Corpus, settings: Settings) -> list[Linted]:
    linted = [*(lint_case(case, settings) for case in corpus.cases), *map(_lint_broken, corpus.broken)]
    return sorted(linted, key=lambda found: found.case)
