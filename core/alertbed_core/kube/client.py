"""A Kubernetes client that can only GET.

It reads raw JSON: the library's models block the loop, and fail a whole list over one null field.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import aiohttp

from alertbed_core.bus.trials import ClusterAccess
from alertbed_core.errors import InputError, explain
from alertbed_core.kube.api import TABLE, KubeError, Object, Resource, Row, Table, dig
from alertbed_core.kube.connections import REQUEST_TIMEOUT, Connection, KubeconfigConnection, TokenConnection
from alertbed_core.kube.discovery import AGGREGATED, from_aggregated, listable
from alertbed_core.schema import suggestion
from alertbed_core.settings import IN_CLUSTER
from alertbed_core.tasks import map_bounded

PAGE_SIZE = 250
MAX_RESPONSE_BYTES = 64 << 20
MAX_RETRIES = 10  # As kubectl.


@dataclass(frozen=True)
class _Response:
    code: int
    body: bytes
    retry_after: str

    @property
    def wait(self) -> int | None:
        """Like kubectl, we try again only where a busy server says when."""
        is_busy = self.code == 429 or self.code >= 500
        return min(int(self.retry_after[:9]), REQUEST_TIMEOUT) if is_busy and self.retry_after.isdecimal() else None


def _parsed(raw: bytes, path: str) -> Object:
    try:
        found: Object = json.loads(raw)
    except ValueError:
        raise KubeError(502, f"the answer to {path} is not JSON. Is this a Kubernetes API?") from None
    return found


@dataclass
class _Discovered:
    listings: list[Object] = field(default_factory=list)
    resources: list[Resource] = field(default_factory=list)
    by_spelling: dict[str, Resource] = field(default_factory=dict)


@lru_cache(maxsize=16)
def _discovered_for(digest: str) -> _Discovered:
    """Each trial has a client of its own. The first for a digest fills this in for the others."""
    return _Discovered()


class KubeClient:
    def __init__(self, connection: Connection, renew: Callable[[], Awaitable[None]] | None = None) -> None:
        self._connection = connection
        self._renew = renew
        self._renewing = asyncio.Lock()
        self._renewals = 0
        self._renewal_failure = ""
        self._discovered = _Discovered()
        self._discovering = asyncio.Lock()

    @classmethod
    def with_access(cls, access: ClusterAccess) -> Self:
        client = cls(TokenConnection(access))
        if access.discovery_digest:
            client._discovered = _discovered_for(access.discovery_digest)
        return client

    @classmethod
    async def from_kubeconfig(cls, path: Path, context: str | None = None) -> Self:
        """Only the file that is named: never KUBECONFIG or the user's default one."""
        if path != IN_CLUSTER and not path.is_file():
            raise InputError(f"{path}: there is no such kubeconfig")
        connection = KubeconfigConnection(path, context)
        try:
            await connection.open()
            return cls(connection, connection.load)
        except Exception as error:  # The loader raises whatever a malformed file leads it into.
            raise InputError(f"{path}: not a usable kubeconfig: {explain(error)}") from None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        await self._connection.close()

    async def read(self, path: str, query: dict[str, Any] | None = None, accept: str = "*/*") -> bytes:
        response = await self._authenticated(path, query or {}, accept)
        for _ in range(MAX_RETRIES):
            if response.wait is None:
                break
            await asyncio.sleep(response.wait)
            response = await self._authenticated(path, query or {}, accept)
        if response.code >= 300:
            try:
                message = json.loads(response.body)["message"]
            except (ValueError, KeyError, TypeError):
                message = f"HTTP {response.code}: {response.body[:200].decode(errors='replace')}"
            raise KubeError(response.code, message)
        return response.body

    async def _authenticated(self, path: str, query: dict[str, Any], accept: str) -> _Response:
        renewals = self._renewals
        response = await self._request(path, query, accept)
        if response.code != 401 or not self._renew:
            return response
        async with self._renewing:
            # Requests that were sent with the same credential share one renewal, and its failure.
            if renewals == self._renewals:
                try:
                    await self._renew()
                    self._renewal_failure = ""
                except Exception as error:  # A credential plugin's failure can be of any kind.
                    self._renewal_failure = explain(error)
                self._renewals += 1
        if self._renewal_failure:
            raise KubeError(401, f"the credential was refused, and could not be renewed: {self._renewal_failure}")
        return await self._request(path, query, accept)

    async def _request(self, path: str, query: dict[str, Any], accept: str) -> _Response:
        try:
            given = [(name, str(value)) for name, value in query.items() if value]
            async with await self._connection.get(path, given, accept) as response:
                body = bytearray()
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > MAX_RESPONSE_BYTES:
                        raise KubeError(413, f"the answer exceeds {MAX_RESPONSE_BYTES >> 20} MB; ask for less")
                return _Response(response.status, bytes(body), response.headers.get("Retry-After", ""))
        except (aiohttp.ClientError, TimeoutError) as error:
            raise KubeError(0, f"the Kubernetes API did not answer: {explain(error)}") from None

    async def read_json(
        self, path: str, query: dict[str, Any] | None = None, accept: str = "application/json"
    ) -> Object:
        return _parsed(await self.read(path, query, accept), path)

    async def discovery(self) -> list[Object]:
        """An APIResourceList for each group version: core kinds first, and preferred versions before others."""
        async with self._discovering:
            if not (known := self._discovered).listings:
                listings = [*await self._discover("/api"), *await self._discover("/apis")]
                known.listings, known.resources = listings, listable(listings)
                # Where kinds share a name, the first has it.
                known.by_spelling = {name: one for one in reversed(known.resources) for name in one.spellings()}
        return known.listings

    def forget_discovery(self) -> None:
        """For a client that lives long enough to see new kinds installed."""
        self._discovered.listings = []

    async def resources(self) -> list[Resource]:
        """Every kind that can be listed, in its preferred version, core kinds first."""
        await self.discovery()
        return self._discovered.resources

    async def _discover(self, root: str) -> list[Object]:
        index = await self.read_json(root, accept=f"{AGGREGATED},application/json")
        if index.get("kind") == "APIGroupDiscoveryList":
            return from_aggregated(dig(index, "items", []))
        versions = index.get("versions") or dict.fromkeys(
            version["groupVersion"]
            for group in dig(index, "groups", [])
            for version in (group["preferredVersion"], *dig(group, "versions", []))
        )

        async def read_group(version: str) -> Object | None:
            try:
                listing = await self.read_json(f"{root}/{version}")
            except KubeError:
                if root == "/api":
                    raise
                return None  # One broken extension server must not hide every other kind.
            return {"groupVersion": version, "resources": dig(listing, "resources", [])}

        return [listing for listing in await map_bounded(read_group, versions, 8) if listing]

    async def resource(self, kind: str) -> Resource:
        resources = await self.resources()
        if resource := self._discovered.by_spelling.get(kind.strip().lower().removesuffix(".")):
            return resource
        raise KubeError(404, f"the cluster has no kind {kind!r}. {suggestion(kind, [r.kind for r in resources])}")

    async def get(self, kind: str, namespace: str, name: str) -> Object:
        resource = await self.resource(kind)
        if not name or (resource.namespaced and not namespace):
            raise KubeError(400, f"a {resource.kind} is found by its namespace and name")
        return await self.read_json(resource.path(namespace, name))

    async def table(
        self, kind: str, namespace: str = "", labels: str = "", fields: str = "", limit: int | None = None
    ) -> Table:
        """Reads page after page, until there are no more or `limit` is passed."""
        resource = await self.resource(kind)
        query = {
            "labelSelector": labels,
            "fieldSelector": fields,
            "limit": PAGE_SIZE,
            "includeObject": "Object",
        }
        table = Table()
        while True:
            page = await self.read_json(resource.path(namespace), query, f"{TABLE},application/json")
            _add_page(table, resource, page)
            query["continue"] = dig(page, "metadata.continue")
            table.truncated = bool(query["continue"])
            if not table.truncated or (limit and len(table.rows) >= limit):
                return table

    async def table_of_one(self, kind: str, namespace: str, name: str) -> Table:
        """For where one may get an object, but not list its kind."""
        resource, table = await self.resource(kind), Table()
        page = await self.read_json(
            resource.path(namespace, name), {"includeObject": "Object"}, f"{TABLE},application/json"
        )
        _add_page(table, resource, page if "rows" in page else {"items": [page]})
        return table

    async def logs(self, namespace: str, pod: str, container: str, **options: int | bool | None) -> str:
        """`options` are the API's own: previous, tailLines, sinceSeconds, timestamps."""
        path = (await self.resource("pods")).path(namespace, pod)
        query = {name: json.dumps(value) for name, value in options.items() if value}
        return (await self.read(f"{path}/log", {"container": container, **query})).decode(errors="replace")


def _add_page(table: Table, resource: Resource, page: Object) -> None:
    identity = {"apiVersion": resource.api_version, "kind": resource.kind}
    # A server that cannot print tables sends a plain list.
    plain = [{"cells": [item["metadata"]["name"]], "object": item} for item in dig(page, "items", [])]
    table.columns = table.columns or dig(page, "columnDefinitions", [{"name": "Name", "type": "string"}])
    table.rows += [Row(cells=row["cells"], object=identity | row["object"]) for row in dig(page, "rows", plain)]
