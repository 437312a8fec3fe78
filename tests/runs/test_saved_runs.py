import shutil
import signal
from asyncio.subprocess import PIPE
from pathlib import Path

from alertbed.runs.files import read_run
from alertbed_core.processes import child_process
from tests.support.command import ALERTBED, alertbed
from tests.support.model import answer, calls, hang, refusal, scripted_model
from tests.support.waiting import eventually


async def test_a_killed_run_resumes_with_only_what_is_left(case_copy, monkeypatch):
    case_copy()
    monkeypatch.setenv("ALERTBED_CONCURRENCY", "1")
    async with scripted_model(answer(), answer(cause="bad_command"), hang, answer()) as model:
        flags = ("--model", "good", "--model", "other", "--api-base", model.url, "--repeats", "2", "--out", "out")
        async with child_process(*ALERTBED, "run", "cases", *flags) as process:
            await eventually(lambda: len(model.requests) == 3)
            process.send_signal(signal.SIGKILL)
        assert len(read_run(Path("out")).unfinished) == 2

        resumed = await alertbed("run", "--resume", "out", "--json")

    assert [request["model"] for request in model.requests] == ["good", "good", "other", "other", "other"]
    good, other = resumed.json["scores"]
    assert (good["flaky"], good["confidently_wrong"], other["passed"]["k"], other["cost"]) == (["my-case"], 1, 2, None)
    compared = await alertbed("compare", "out", "out", "--before-model", "good", "--after-model", "other")
    assert "Inconclusive: of 1 case, 1 improved" in compared.out


async def test_regrade_uses_todays_case_and_no_evidence(case_copy):
    folder = case_copy()
    await alertbed("run", "cases", "--out", "first")
    shutil.rmtree(folder / "snapshot")
    (folder / "test_case.yaml").write_text("ground_truth: {cause: bad_command}")

    regraded = await alertbed("regrade", "first", "--out", "second", "--json")
    compared = await alertbed("compare", "first", "second/run.json", "--json")

    assert (regraded.status, regraded.json["counts"]["failed"]) == (1, 1)
    assert [flip["case"] for flip in compared.json["regressed"]] == ["my-case"]
    assert "expectations changed" in compared.err


async def test_a_cassette_serves_another_investigator_and_counts_its_misses(case_copy, monkeypatch):
    folder = case_copy()
    async with scripted_model(calls(("k8s_list", {"kind": "services", "namespace": "shop"})), answer()) as model:
        await alertbed("run", folder, "--record", "--model", "m", "--api-base", model.url)
    shutil.rmtree(folder / "snapshot")
    assert "The cart keeps restarting" not in (folder / "cassette.json").read_text()

    asks = calls(("k8s_list", {"namespace": "shop", "kind": "svc", "label_selector": ""}), ("k8s_events", {}))
    async with scripted_model(asks, answer()) as model:
        replayed = (await alertbed("run", folder, "--json", "--model", "m2", "--api-base", model.url)).json
    [result] = replayed["results"]
    assert (replayed["evidence"], result["outcome"], result["misses"]) == ("cassette", "passed", 1)
    assert [call["status"] for call in result["report"]["transcript"][-2:]] == ["ok", "not_recorded"]
    assert (await alertbed("run", folder)).status == 0

    async def prompts_changed():
        return (await alertbed("inspect", folder, "--json")).json["recordings"][0]["prompts_changed"]

    assert await prompts_changed() is False
    Path("repair.jinja").write_text("Again, please.")
    monkeypatch.setenv("ALERTBED_PROMPTS", ".")
    assert await prompts_changed() is True


async def test_a_wrong_key_ends_the_run_at_once_with_one_message():
    async with scripted_model(refusal(401, "Incorrect API key provided")) as model:
        finished = await alertbed(
            "run", "--json", "--repeats", "20", "--model", "m", "--judge", "m", "--api-base", model.url
        )
    assert (finished.status, finished.err.count("Incorrect API key")) == (2, 1)
    assert "judges its own reports" in finished.err
    assert len(model.requests) < len(finished.json["results"]) == sum(finished.json["counts"].values())


async def test_ctrl_c_ends_a_run_quietly_and_keeps_its_results():
    journal = Path("out/results.jsonl")
    async with child_process(
        *ALERTBED, "run", "cart-memory-limit", "--repeats", "600", "--out", "out", stderr=PIPE
    ) as process:
        await eventually(journal.exists)
        process.send_signal(signal.SIGINT)
        _, said = await process.communicate()
    run = read_run(Path("out"))
    assert (process.returncode, run.counts["passed"] > 0) == (130, True)
    assert said.decode() == f"{len(run.unfinished)} trials are left. Go on with: alertbed run --resume out\n"
