"""Where an agent on this machine works: an empty folder, with its task, its kubeconfig and its MCP servers."""

import json
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from alertbed_investigator.outside.cluster_access import AgentAccess
from alertbed_investigator.outside.files import ServerEntry
from alertbed_investigator.outside.mcp_gateway import Connection, mcp_gateway
from alertbed_investigator.outside.mcp_proxy import proxy
from alertbed_investigator.outside.messages import Task
from alertbed_investigator.tools.toolbox import Toolbox

OUR_SERVER = "alertbed"
TASK_VARIABLE = "AGENT_TASK_FILE"
MCP_VARIABLE = "AGENT_MCP_CONFIG"


@dataclass(frozen=True)
class Workplace:
    folder: Path
    papers: Path  # Another folder, for the files that the variables name.
    variables: dict[str, str]


def temporary_folder(opened: AsyncExitStack) -> Path:
    return Path(opened.enter_context(TemporaryDirectory(prefix="alertbed-", ignore_cleanup_errors=True)))


def cluster_variables(access: AgentAccess, toolbox: Toolbox, folder: Path) -> dict[str, str]:
    kubeconfig = folder / "kubeconfig"
    if access.kubeconfig:
        kubeconfig.touch(mode=0o600)
        kubeconfig.write_text(access.kubeconfig, encoding="utf-8")
    cluster = replace(toolbox.cluster, kubeconfig=lambda: str(kubeconfig if access.kubeconfig else os.devnull))
    cluster = replace(cluster, prometheus=access.prometheus, loki=access.loki)
    # kubectl keeps what it discovers by host and port, which all snapshots share.
    return cluster.environment() | {"KUBECACHEDIR": str(folder / "cache")}


async def _our_tools(toolbox: Toolbox, max_output: int, connection: Connection) -> None:
    from alertbed_investigator.outside.mcp_server import serve_tools  # The SDK takes a second to import.

    await serve_tools(toolbox, max_output, connection)


@asynccontextmanager
async def workplace(
    task: Task, access: AgentAccess, toolbox: Toolbox, servers: Mapping[str, ServerEntry] | None, max_output: int
) -> AsyncIterator[Workplace]:
    """With no servers of the user's, the agent is offered the toolbox."""
    async with AsyncExitStack() as opened:
        folder, papers = temporary_folder(opened), temporary_folder(opened)
        cluster = cluster_variables(access, toolbox, papers)
        handlers = (
            {OUR_SERVER: partial(_our_tools, toolbox, max_output)}
            if servers is None
            else {name: partial(proxy, name, server, cluster, toolbox) for name, server in servers.items()}
        )
        config = await opened.enter_async_context(mcp_gateway(handlers, papers, toolbox.warnings))
        files = {TASK_VARIABLE: papers / "task.json", MCP_VARIABLE: papers / "mcp.json"}
        files[TASK_VARIABLE].write_text(task.model_dump_json(), encoding="utf-8")
        files[MCP_VARIABLE].write_text(json.dumps(config), encoding="utf-8")
        yield Workplace(folder, papers, cluster | {name: str(path) for name, path in files.items()})
