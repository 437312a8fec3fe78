"""Saves and reads a run: run.json, and a journal of results while the run is under way."""

from pathlib import Path

from alertbed.runs.record import Run
from alertbed.trials.result import Result
from alertbed_core.errors import InputError
from alertbed_core.files import decode, in_file, parse_json, read_stored, validate

RUN_FILE = "run.json"
_JOURNAL = "results.jsonl"


def save_run(run: Run, out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        draft = out / f".{RUN_FILE}"
        draft.write_text(run.model_dump_json(indent=1), encoding="utf-8")
        draft.replace(out / RUN_FILE)
        (out / _JOURNAL).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"--out {out}: {error.strerror}") from None


def note_result(result: Result, out: Path) -> None:
    """Keeps a result at once, so that even a run that is killed outright can be resumed."""
    with (out / _JOURNAL).open("a", encoding="utf-8") as journal:
        journal.write(result.model_dump_json() + "\n")


def read_run(path: Path) -> Run:
    """From a run's folder, or from its run.json."""
    file = path / RUN_FILE if path.is_dir() else path
    run = read_stored(Run, file)
    journal = file.with_name(_JOURNAL)
    if file.name == RUN_FILE and journal.exists():
        # What follows the last line break is a line that a kill cut short.
        lines = enumerate(map(decode, journal.read_bytes().split(b"\n")[:-1]), start=1)
        noted = [validate(Result, parse_json(line, journal, n), in_file(f"{journal}:{n}")) for n, line in lines]
        run.results = list({result.trial: result for result in (*run.results, *noted)}.values())
    return run
