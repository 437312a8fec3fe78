"""Our tools and the recording proxy, with the official SDK on both sides."""

import json
import sys
from pathlib import Path

import pytest
import yaml
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from alertbed_core.errors import InputError
from alertbed_core.processes import child_process
from alertbed_investigator.outside.files import read_mcp_servers
from tests.support.command import ALERTBED, alertbed
from tests.support.paths import ROOT
from tests.support.ports import free_port, listening

SERVER = ROOT / "tests/support/mcp_server.py"
SDK_AGENT = """
import asyncio
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

async def main():
    config = open(sys.argv[2]).read()
    [(name, server)] = json.loads(config)["mcpServers"].items()
    async with Client(stdio_client(StdioServerParameters(**server))) as client:
        print(name, "private-word" in config, [tool.name for tool in (await client.list_tools()).tools])
        for tool, arguments in json.loads(sys.stdin.read()):
            try:
                print((await client.call_tool(tool, arguments)).content[0].text)
            except Exception:
                print("the call failed")

asyncio.run(main())
"""


@pytest.fixture
def sdk_agent(agent_file):
    return agent_file("PYTHON agent.py {{ .McpServerFileArgs }}", SDK_AGENT)


def mcp_file(**server):
    Path("mcp.yaml").write_text(yaml.safe_dump({"mcpServers": {"queues": server}}))
    return "mcp.yaml"


def session(*arguments):
    command, *args = (*ALERTBED, "mcp", *arguments)
    return Client(stdio_client(StdioServerParameters(command=command, args=args), errlog=sys.__stderr__))


async def test_an_agent_is_offered_our_tools_and_each_call_is_recorded_once(attempt, sdk_agent):
    asks = [("k8s_list", {"kind": "pods", "namespace": "shop"}), ("k8s_list", {"kind": "componentstatuses"})]

    report = await attempt(sdk_agent, json.dumps(asks))

    assert [(call.tool, call.arguments, call.status) for call in report.transcript] == [
        (*asks[0], "ok"),
        (*asks[1], "not_recorded"),
    ]
    assert all(word in report.sections["Answer"] for word in ("k8s_logs", "cart-", "not_recorded: "))


async def test_the_proxy_records_calls_and_keeps_the_server_on_the_trials_cluster(attempt, sdk_agent):
    variables = {"KUBECONFIG": "/production", "WORD": "private-word"}
    config = mcp_file(command=sys.executable, args=[str(SERVER)], env=variables, settings={"timeout": 60})
    asks = [("depth", {"queue": "orders"}), ("depth", {}), ("crash", {})]

    report = await attempt(sdk_agent, json.dumps(asks), mcp_config=config)

    assert report.sections["Answer"].startswith("queues False ['depth', 'crash']\norders holds 12 messages")
    assert [(call.tool, call.arguments) for call in report.transcript] == asks
    assert [call.status for call in report.transcript] == ["ok", "error", "error"]
    assert report.transcript[0].output.endswith("/kubeconfig")
    assert "hunter22" not in report.model_dump_json()
    assert [warning.split(":")[0] for warning in report.warnings] == [
        "KUBECONFIG in the env of the MCP server queues is ignored",
        "the MCP server queues failed",
    ]


async def test_a_server_at_a_url_is_recorded_too(attempt, sdk_agent):
    port = free_port()
    async with child_process(sys.executable, SERVER, str(port)):
        await listening(port)
        config = mcp_file(url=f"http://127.0.0.1:{port}/mcp")
        report = await attempt(sdk_agent, '[["depth", {"queue": "orders"}]]', mcp_config=config)

    assert [(call.tool, call.status) for call in report.transcript] == [("depth", "ok")]
    assert "orders holds 12 messages" in report.sections["Answer"]


async def test_a_server_that_is_not_installed_is_not_the_agents_fault(attempt, sdk_agent):
    with pytest.raises(InputError, match=r"mcp\.yaml: mcpServers\.queues\.command: there is no program 'no-such'"):
        await attempt(sdk_agent, mcp_config=mcp_file(command="no-such"))


def test_a_clients_json_file_works_and_scripts_are_found_beside_it(tmp_path):
    servers = {"on": {"command": "node", "args": ["server.js", "--port", 80]}, "off": {"url": "x", "disabled": True}}
    Path("mcp.json").write_text(json.dumps({"mcpServers": servers}, indent="\t"), encoding="utf-16")
    Path("server.js").touch()

    [server] = read_mcp_servers(Path("mcp.json")).values()

    assert server.args == [str(tmp_path / "server.js"), "--port", "80"]


async def test_the_mcp_command_serves_a_case():
    async with session("--case", "cart-memory-limit", "--trail", "trail.json") as client:
        tools = (await client.list_tools()).tools
        pods = await client.call_tool("k8s_list", {"kind": "pods", "namespace": "shop"})
        unknown = await client.call_tool("k8s_delete", {})

    assert all(tool.annotations.read_only_hint for tool in tools)
    assert "cart-" in pods.content[0].text
    assert unknown.is_error
    assert [call["tool"] for call in json.loads(Path("trail.json").read_text())] == ["k8s_list", "k8s_delete"]


async def test_a_client_may_send_everything_before_it_reads():
    greeting = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "script", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": greeting},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "k8s_list", "arguments": {"kind": "nodes"}}},
    ]
    sent = "".join(json.dumps({"jsonrpc": "2.0"} | message) + "\n" for message in messages)

    served = await alertbed("mcp", "--case", "cart-memory-limit", stdin=sent.encode())

    assert served.status == 0
    assert "node-1" in json.loads(served.out.splitlines()[1])["result"]["content"][0]["text"]


async def test_the_mcp_command_stands_in_front_of_a_server():
    config = mcp_file(command=sys.executable, args=[str(SERVER)])
    async with session("--proxy", config, "--trail", "trail.json") as client:
        result = await client.call_tool("depth", {"queue": "orders"})

    assert result.content[0].text.endswith("kubeconfig /dev/null")
    assert [call["arguments"] for call in json.loads(Path("trail.json").read_text())] == [{"queue": "orders"}]
