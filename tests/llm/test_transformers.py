import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alertbed.tools import Toolset, Transformer
from alertbed_investigator.tools.compaction import cap, compact_log
from tests.support.model import answer, calls, refusal

FATAL = "2026-03-02T10:15:00Z FATAL ledger checksum mismatch on segment 7"


def tools_giving(text, *transformers):
    toolset = Toolset(transformers=transformers)

    @toolset.tool
    def read() -> str:
        return text

    return toolset.tools


async def test_one_fatal_line_in_11_mb_reaches_the_model_in_under_8_kb(play):
    lines = [
        f"2026-03-02T10:{n % 60:02}:00Z INFO GET /items/{n} 200 in {n % 97} ms request={n * 7919:x}"
        for n in range(160_000)
    ]
    lines.insert(80_000, FATAL)
    log = "\n".join(lines)
    assert len(log) > 11_000_000

    report, model = await play(calls(("read", {})), answer(), tools=tools_giving(log))

    shown = model.requests[1]["messages"][-1]["content"]
    assert FATAL in shown
    assert len(shown.encode()) < 8000
    assert report.transcript[-1].output == log
    assert report.usage.tool_bytes_saved > len(log) - 8000


@pytest.mark.parametrize("rare", [FATAL, "config reloaded from disk", '10.0.0.1 "GET /cart HTTP/1.1" 503 12'])
def test_a_rare_line_survives_noise_that_varies_in_words(rare):
    dice = random.Random(1)
    names = ["".join(dice.choices("abcdefghijk", k=7)) for _ in range(5000)]
    lines = [f'10.0.0.{n % 200} "GET /{name} HTTP/1.1" 200 {n}' for n, name in enumerate(names)]
    lines += [f"ERROR user {name} has no basket" for name in names]
    dice.shuffle(lines)
    lines.insert(4000, rare)
    assert rare in compact_log("\n".join(lines), 2000).splitlines()


@given(st.lists(st.text(max_size=600), max_size=60).map("\n".join), st.integers(500, 3000))
def test_neither_step_exceeds_its_limit(text, limit):
    assert len(compact_log(text, limit).encode()) <= limit
    assert len(cap(text, limit).encode()) <= limit


@pytest.mark.parametrize(
    ("size", "fast_model", "summary", "shown"),
    [
        (201, "openai/fast", "all is well", "all is well"),
        (200, "openai/fast", "all is well", "x" * 200),
        (201, None, "all is well", "x" * 201),
        (201, "openai/fast", "y" * 201, "x" * 201),
        (201, "openai/fast", " ", "x" * 201),
        (201, "openai/fast", refusal(500, "oops"), "x" * 201),
    ],
)
async def test_a_summary_replaces_only_what_it_shortens(play, size, fast_model, summary, shown):
    summarize = Transformer(name="llm_summarize", config={"input_threshold": 200, "prompt": "Be short."})

    def script(sent):
        if sent["model"] == "fast":
            assert sent["messages"][0]["content"].startswith("Be short.")
            return summary
        return answer() if len(sent["messages"]) > 2 else calls(("read", {}))

    report, model = await play(script, tools=tools_giving("x" * size, summarize), fast_model=fast_model)
    assert model.requests[-1]["messages"][-1]["content"].splitlines()[1] == shown
    assert report.transcript[-1].output == "x" * size


@pytest.mark.parametrize(
    ("template", "usual", "rare"),
    [
        ('{"trace": "' + "x" * 500 + '", "level": "%s"}', "info", "fatal"),
        ("worker exited with code %s", "0", "137"),
        ("%s1225 10:00:00 sync done", "I", "F"),
    ],
)
def test_a_line_that_differs_only_in_what_matters_is_not_folded(template, usual, rare):
    lines = [template % (rare if n == 2500 else usual) for n in range(5000)]
    assert template % rare in compact_log("\n".join(lines), 7500).splitlines()
