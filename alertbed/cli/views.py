"""How runs, verdicts, reports and the ledger look in a terminal."""

from rich.text import Text

from alertbed.cli.terminal import outcome, plain, print_table, say
from alertbed.ledger import Ledger
from alertbed.runs.record import Result, Run
from alertbed_core.bus.messages import FiledReport, FiledVerdict
from alertbed_core.verdicts import Verdict

_MARKS = {True: ("✓", "green"), False: ("✗", "red"), None: ("-", "dim")}
_LATEST = 20


def _finding(result: Result) -> str:
    diagnosis = result.report.diagnosis if result.report else None
    found = f"{diagnosis.cause} in {diagnosis.culprit}" if diagnosis and diagnosis.culprit else ""
    text = result.reason or found or (diagnosis.cause if diagnosis else "")
    return f"(known failure) {text}" if result.known_failure and result.reason else text


def show_run(run: Run) -> None:
    print_table(
        ("Case", "Outcome", "Finding"),
        (
            (f"{r.case} #{r.repeat}" if run.repeats > 1 else r.case, outcome(r.outcome), _finding(r))
            for r in run.results
        ),
    )
    others = ", ".join(f"{count} {name}" for name, count in run.counts.items() if count and name != "passed")
    say()
    say(plain(run.pass_rate, "bold") + plain(f"; {others}" if others else ""))
    say(plain(run.conditions, "dim"))


def show_verdict(verdict: Verdict) -> None:
    for check in verdict.checks:
        say(Text(*_MARKS[check.passed]), plain(check.name, "bold") + plain(f": {check.reason}"))
    say(
        f"{verdict.case or 'no case'}:",
        outcome(verdict.outcome),
        f"({verdict.reason})" if verdict.reason else "",
    )


def show_verdict_line(filed: FiledVerdict) -> None:
    verdict = filed.verdict
    detail = ": ".join(filter(None, (verdict.case, verdict.reason)))
    say(plain(filed.incident, "dim"), outcome(verdict.outcome), filed.title, plain(f"({detail})", "dim"))


def show_report(filed: FiledReport) -> None:
    say(plain(filed.incident.title, "bold"))
    for title, body in filed.report.sections.items():
        say(plain(f"\n## {title}\n", "bold"))
        say(body)
    say()


def show_ledger(ledger: Ledger) -> None:
    say(
        plain(f"{ledger.alerts} alerts:", "bold"),
        ", ".join(f"{n} {state}" for state, n in ledger.states.items()),
    )
    say(f"{ledger.duplicates} duplicates, {ledger.rejected} rejected")
    say(f"{ledger.incidents} incidents, {ledger.reports} reports, {ledger.verdicts} verdicts")
    if lines := ledger.incident_list[-_LATEST:]:
        say()
        print_table(
            ("Incident", "Began (UTC)", "About", "Alerts", "Outcome"),
            (
                (
                    i.id,
                    f"{i.began_at:%b %d %H:%M}",
                    i.title,
                    i.alerts,
                    outcome(i.verdict.outcome) if i.verdict else i.state,
                )
                for i in lines
            ),
        )
    for rejection in ledger.rejections[-_LATEST:]:
        say(plain("rejected", "red"), rejection.reason)
    if max(ledger.incidents, ledger.rejected) > _LATEST:
        say(plain(f"These are the latest {_LATEST}; --json lists all.", "dim"))
