import asyncio
import json
import os
import sys
from pathlib import Path

import pytest

from alertbed_core.errors import InputError
from alertbed_core.processes import child_process
from tests.support.command import alertbed
from tests.support.model import answer, calls, scripted_model
from tests.support.paths import ROOT
from tests.support.ports import free_port, listening
from tests.support.waiting import MOST_DEFAULT_THREADS, eventually, is_running

MCP_SERVER = str(ROOT / "tests/support/mcp_server.py")
HOSTILE = [
    "a b  *",
    "$(touch made)",
    "`touch made`",
    "'; touch made; '",
    '"; touch made; "',
    "x\nEND\ntouch made",
    "{{ 7*7 }} $HOME \\",
]


def one_tool(toolset=None, **tool):
    return {"toolsets": {"mine": {"tools": [{"name": "t", "description": "d", **tool}], **(toolset or {})}}}


@pytest.mark.parametrize(
    "tool",
    [
        {"command": "printf '<%s>' {{ x }}"},
        {"command": 'printf %s "<{{ x }}>"'},
        {"command": "printf %s '<{{ x }}>'"},
        {"command": 'printf %s "<$(printf %s {{ x | trim }})>"'},
        {"command": "sh -c 'printf \"<%s>\" {{ x }}'"},
        {"script": "cat <<'END'\n<{{ x }}>\nEND"},
        {"script": "#!/usr/bin/env bash\n# it's {{ x }}\ncat <<END\n<{{ x }}>\nEND\n"},
    ],
)
async def test_arguments_stay_data_however_the_template_quotes_them(open_toolbox, tool):
    toolbox = await open_toolbox(one_tool(**tool))
    assert [(await toolbox.call("t", {"x": value})).output for value in HOSTILE] == [f"<{value}>" for value in HOSTILE]
    assert not Path("made").exists()


@pytest.mark.parametrize(
    "tool",
    [
        {"command": "eval echo {{ x }}"},
        {"command": "echo echo {{ x }} | sh"},
        {"script": f"#!{sys.executable}\nprint('{{{{ x }}}}')"},
    ],
)
async def test_where_a_value_would_be_read_as_code_only_plain_ones_pass(open_toolbox, tool):
    toolbox = await open_toolbox(one_tool(**tool))
    assert (await toolbox.call("t", {"x": "cart-1"})).output == "cart-1"
    assert all(["cannot be passed" in (await toolbox.call("t", {"x": value})).output for value in HOSTILE])


async def test_a_value_cannot_become_an_option(open_toolbox):
    toolbox = await open_toolbox(one_tool(command="echo {{ x }}"))
    assert [(await toolbox.call("t", {"x": value})).status for value in ("--server=elsewhere", "-5m")] == [
        "error",
        "ok",
    ]


async def test_parameters_are_inferred_and_optional_parts_left_out(open_toolbox):
    command = "echo {{ kind }}{% if namespace %} -n {{ namespace }}{% endif %} {{ lines }}"
    declared = {"lines": {"type": "integer", "required": False}}
    toolbox = await open_toolbox(
        one_tool({"additional_instructions": "tr a-z A-Z"}, command=command, parameters=declared)
    )
    assert toolbox.tools["t"].parameters["required"] == ["kind"]
    given = [{"kind": "pod"}, {"kind": "pod", "namespace": "shop", "lines": 5}, {}]
    outputs = [(await toolbox.call("t", arguments)).output for arguments in given]
    assert outputs == ["POD", "POD -N SHOP 5", "kind is required. The parameters are: kind, namespace, lines"]


async def test_a_failing_command_gives_its_status_and_errors_and_had_no_cluster(open_toolbox, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", "/home/user/production")
    call = await (await open_toolbox(one_tool(command="echo $KUBECONFIG >&2; exit 4"))).call("t", {})
    assert (call.status, call.output) == ("error", f"The command ended with status 4:\n{os.devnull}")


async def test_a_time_out_ends_what_the_command_started(open_toolbox):
    toolbox = await open_toolbox(one_tool({"timeout": "2s"}, command="sleep 600 & echo $! >pid; wait"))
    assert (await toolbox.call("t", {})).output == "No answer within 2 s."

    await eventually(lambda: not is_running(int(Path("pid").read_text())))


@pytest.mark.parametrize(
    ("toolset", "reason"),
    [
        ({"prerequisites": [{"env": ["NOT_SET_HERE"]}]}, "NOT_SET_HERE is not set"),
        ({"prerequisites": [{"command": "echo v1", "expected_output": "v2"}]}, "its prerequisite `echo v1` failed"),
        ({"prerequisites": [{"enabled": False, "disabled_reason": "retired"}]}, "retired"),
        ({"config": {"url": "{{ env.NOT_SET_HERE }}"}}, "NOT_SET_HERE is not set"),
        ({"mcp": {"command": "no-such-program"}}, "No such file"),
    ],
)
async def test_a_toolset_that_cannot_work_here_is_left_out_with_a_warning(open_toolbox, toolset, reason):
    toolbox = await open_toolbox(one_tool(toolset, command="true"))
    assert list(toolbox.tools) == ["fetch_runbook"]
    assert reason in toolbox.warnings[0]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (
            "toolsets:\n  mine:\n    tools:\n      - {name: t, description: d}",
            "toolsets.yaml:4: toolsets.mine.tools[0]: a tool needs a command",
        ),
        ("toolsets:\n  kubernetes/log: {enabled: false}", "Did you mean 'kubernetes/logs'?"),
        ("mcp_servers:\n  q: {config: {}}", "needs either a command or a url"),
        (one_tool(command="{% if %}"), "tool t, line 1 of its command"),
        ("toolsets: {mine: {python: 'absent.py:tools'}}", "cannot load"),
    ],
)
async def test_a_mistake_in_a_toolset_is_named(open_toolbox, file, message):
    with pytest.raises(InputError) as raised:
        await open_toolbox(file)
    assert message in str(raised.value)


async def test_a_tools_transformer_settings_win_over_its_toolsets_key_by_key(open_toolbox):
    def summarize(**config):
        return [{"name": "llm_summarize", "config": config}]

    file = one_tool(
        {"transformers": summarize(prompt="p", input_threshold=1)},
        command="true",
        transformers=summarize(input_threshold=2),
    )
    [merged] = (await open_toolbox(file)).tools["t"].transformers
    assert (merged.config.prompt, merged.config.input_threshold) == ("p", 2)


async def test_an_mcp_server_on_stdio_even_when_it_dies(open_toolbox):
    server = {
        "config": {"command": sys.executable, "args": [MCP_SERVER]},
        "tool_transformers": {"depth": [{"name": "llm_summarize"}]},
    }
    toolbox = await open_toolbox({"mcp_servers": {"queues": server}})

    assert toolbox.tools["depth"].transformers[0].name == "llm_summarize"
    assert (
        await toolbox.call("depth", {"queue": "mail"})
    ).output == f"mail holds 12 messages; token=[redacted]; kubeconfig {os.devnull}"
    assert [(await toolbox.call(name, {})).status for name in ("depth", "crash", "depth")] == ["error"] * 3


async def test_an_mcp_server_over_http(open_toolbox):
    port = free_port()
    async with child_process(sys.executable, MCP_SERVER, str(port)) as process:
        await listening(port)
        toolbox = await open_toolbox({"mcp_servers": {"queues": {"url": f"http://127.0.0.1:{port}/mcp"}}})
        assert (await toolbox.call("depth", {"queue": "mail"})).output.startswith("mail holds 12")
        process.kill()
        await process.wait()
        assert (await toolbox.call("depth", {"queue": "other"})).status == "error"


async def test_a_python_tool_that_hangs_holds_up_no_other(open_toolbox):
    Path("mine.py").write_text(
        "import threading\n"
        "from alertbed.tools import Toolset\n"
        "mine, hung, go = Toolset(), [], threading.Event()\n"
        "@mine.tool\n"
        "def hang(): hung.append(1), go.wait()\n"
        "@mine.tool\n"
        "async def count(): return len(hung)\n"
        "@mine.tool\n"
        "async def release(): go.set()\n"
        "@mine.tool\n"
        "def long(): return 'word ' * 100_000\n"
    )
    toolbox = await open_toolbox({"toolsets": {"mine": {"python": "mine.py:mine"}}})
    stuck = [asyncio.ensure_future(toolbox.call("hang", {})) for _ in range(MOST_DEFAULT_THREADS)]

    async def all_hang():
        return (await toolbox.call("count", {})).output == str(len(stuck))

    try:
        await eventually(all_hang)
        assert (await toolbox.call("long", {})).status == "ok"
    finally:
        await toolbox.call("release", {})
        await asyncio.gather(*stuck)


async def test_each_case_gets_its_own_toolsets_and_runbooks(case_copy):
    folder = case_copy(
        "a-custom", "ground_truth: {cause: out_of_memory}\nrunbooks: {catalog: [{description: Ours, link: ours.md}]}"
    )
    (folder / "ours.md").write_text("Ask the database team.")
    (folder / "mine.py").write_text(
        "from alertbed.tools import Toolset\n"
        "def build(config):\n"
        "    toolset = Toolset(instructions='Mind the owner.')\n"
        "    @toolset.tool\n"
        "    async def owner(service: str) -> dict:\n"
        "        return {service: config['team'], 'from': __file__}\n"
        "    return toolset\n"
    )
    toolsets = {
        "mine": {"python": "mine.py:build", "config": {"team": "blue"}},
        "kubernetes/logs": {"enabled": False},
        "kafka": {},
    }
    (folder / "toolsets.yaml").write_text(json.dumps({"toolsets": toolsets}))
    case_copy("b-none", "ground_truth: {cause: out_of_memory}\nrunbooks: {}")
    case_copy("c-default")
    asks = calls(("owner", {"service": "cart"}), ("fetch_runbook", {"runbook": "ours.md"}))

    async with scripted_model(asks, answer()) as model:
        finished = await alertbed(
            "run", "cases", "--json", "--model", "m", "--api-base", model.url, env={"ALERTBED_CONCURRENCY": "1"}
        )

    custom, _, none, default = ({tool["function"]["name"] for tool in request["tools"]} for request in model.requests)
    assert (custom - default, default - custom, default - none) == ({"owner"}, {"k8s_logs"}, {"fetch_runbook"})
    assert all(text in model.said(1) for text in ('"cart": "blue"', "Ask the database team.", "Mind the owner."))
    assert "a-custom" not in json.dumps(model.requests)
    assert finished.json["results"][0]["report"]["warnings"] == [
        "toolset kafka is left out: there is no such toolset here"
    ]
