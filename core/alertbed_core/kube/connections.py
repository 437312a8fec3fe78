"""The two ways in which a request reaches an API server: with a plain token, or as a kubeconfig says."""

import asyncio
import ssl
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Protocol
from urllib.parse import urlencode, urlsplit
from urllib.request import getproxies

import aiohttp

from alertbed_core.bus.trials import ClusterAccess
from alertbed_core.kube.kubeconfig import impersonation
from alertbed_core.settings import IN_CLUSTER, is_loopback

REQUEST_TIMEOUT = 30

Query = Sequence[tuple[str, str]]


class Connection(Protocol):
    async def get(self, path: str, query: Query, accept: str) -> aiohttp.ClientResponse: ...

    async def close(self) -> None: ...


def _may_have_proxy(server: str) -> bool:
    """If so, aiohttp searches the environment in a thread before every request."""
    return not is_loopback(urlsplit(server).hostname or "") and bool(getproxies())


@lru_cache(maxsize=8)
def _trusting(authority: str) -> ssl.SSLContext:
    context = ssl.create_default_context(cadata=authority)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


class TokenConnection:
    """For a snapshot, which needs nothing of kubernetes-asyncio. That takes half a second to import."""

    def __init__(self, access: ClusterAccess) -> None:
        self._server = access.plain_server or access.server
        trust = True if access.plain_server else _trusting(access.certificate_authority)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=trust),
            headers={"Authorization": f"Bearer {access.token}"},
            timeout=aiohttp.ClientTimeout(total=REQUEST_TIMEOUT),
            trust_env=_may_have_proxy(self._server),
            read_bufsize=1 << 21,
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def get(self, path: str, query: Query, accept: str) -> aiohttp.ClientResponse:
        url = f"{self._server}{path}?{urlencode(query)}".removesuffix("?")
        return await self._session.get(url, headers={"Accept": accept})

    async def close(self) -> None:
        await self._session.close()


class KubeconfigConnection:
    def __init__(self, path: Path, context: str | None) -> None:
        from kubernetes_asyncio.client import Configuration

        self._path, self._context = path, context
        self._configuration = Configuration()

    async def load(self) -> None:
        """Also renews the credential."""
        from kubernetes_asyncio import config

        if self._path == IN_CLUSTER:
            config.load_incluster_config(client_configuration=self._configuration)
            return
        async with asyncio.timeout(REQUEST_TIMEOUT):  # A credential plugin can hang.
            await config.load_kube_config(str(self._path), self._context, self._configuration, persist_config=False)

    async def open(self) -> None:
        from kubernetes_asyncio.client import ApiClient

        await self.load()
        headers = [] if self._path == IN_CLUSTER else impersonation(self._path, self._context)
        # Python 3.13 demands certificate extensions that older clusters lack. The chain and the name are still checked.
        self._configuration.disable_strict_ssl_verification = True
        self._configuration.trust_env = _may_have_proxy(str(self._configuration.host))
        self._api = ApiClient(self._configuration)
        # The library's own headers are a dict, and `Impersonate-Group` repeats.
        self._api.rest_client.pool_manager.headers.extend(headers)

    async def get(self, path: str, query: Query, accept: str) -> aiohttp.ClientResponse:
        response: aiohttp.ClientResponse = await self._api.call_api(
            path,
            "GET",
            query_params=list(query),
            header_params={"Accept": accept},
            auth_settings=["BearerToken"],
            _preload_content=False,
            _request_timeout=REQUEST_TIMEOUT,
        )
        return response

    async def close(self) -> None:
        await self._api.close()
