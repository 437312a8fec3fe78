"""A real open model behind a real OpenAI-compatible server. It is far too small to be right; the path is the point."""

import json
import os
import sys
from pathlib import Path

import pytest

from alertbed_core.processes import child_process
from tests.support.alerts import recorded_body
from tests.support.command import alertbed, bed_up, snapshot_served
from tests.support.pipeline import post
from tests.support.ports import free_port, listening

pytestmark = [pytest.mark.model, pytest.mark.timeout(1200)]

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SERVER = os.environ.get("TRANSFORMERS_CLI") or Path(sys.executable).with_name("transformers")


async def test_from_webhook_to_verdict(tmp_path):
    port = free_port()
    serve = (
        SERVER,
        "serve",
        MODEL,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--device",
        "cpu",
        "--dtype",
        "float32",
    )
    limits = {"ALERTBED_MAX_REPLY_TOKENS": "150", "ALERTBED_MAX_STEPS": "3", "ALERTBED_MODEL_TIMEOUT": "5m"}
    async with child_process(*serve), snapshot_served("cart-memory-limit", tmp_path / "kubeconfig") as kubeconfig:
        await listening(port)
        flags = ("--model", f"openai/{MODEL}", "--api-base", f"http://127.0.0.1:{port}/v1", "--kubeconfig", kubeconfig)
        async with bed_up(*flags, env=limits) as bed:
            await post(bed.webhook, recorded_body())
            filed = json.loads(await bed.process.stdout.readline())
            report = (await alertbed("ledger", filed["incident"], "--json")).json["report"]

    print(json.dumps({key: report[key] for key in ("stop_reason", "output_mode", "usage", "replies")}, indent=1))
    print(filed["verdict"]["outcome"], filed["verdict"]["reason"])
    assert filed["verdict"]["case"] == "cart-memory-limit"
    assert filed["verdict"]["outcome"] in ("passed", "failed", "abstained", "out_of_budget")
    assert any(report["replies"])
    assert report["usage"]["cost"] is None
