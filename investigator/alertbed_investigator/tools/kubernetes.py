"""Kubernetes tools. They speak only HTTP GET, so a live cluster and a snapshot are alike to them."""

import asyncio
import re
from typing import Annotated

from pydantic import Field

from alertbed_core.kube.api import KubeError, Object, containers, dig, label_selector, ref
from alertbed_core.kube.client import KubeClient
from alertbed_core.redaction import redact_text
from alertbed_core.toolsets import Transformer, TransformerConfig
from alertbed_investigator.tools.kubernetes_text import event_time, events_text, object_text, table_text
from alertbed_investigator.tools.tool import Output, Tool, ToolError

MAX_ROWS = 500
MAX_EVENTS = 100
_MAX_OWNERS = 8
_CHILD_KINDS = {
    "CronJob": ("jobs", "pods"),
    "DaemonSet": ("pods",),
    "Deployment": ("replicasets", "pods"),
    "Job": ("pods",),
    "ReplicaSet": ("pods",),
    "StatefulSet": ("pods",),
}
_ANY_CHILD_KIND = ("deployments", "statefulsets", "daemonsets", "replicasets", "jobs", "pods")


class KubernetesTools:
    def __init__(self, client: KubeClient) -> None:
        self._client = client
        self._read: dict[tuple[str, str, str], Object] = {}

    async def _object(self, kind: str, namespace: str, name: str) -> Object:
        """Several tools start from the same object, and an investigation need read it only once."""
        key = ((await self._client.resource(kind)).name, namespace, name)
        if key not in self._read:
            self._read[key] = await self._client.get(*key)
        return self._read[key]

    def object_tools(self) -> list[Tool]:
        # Folding lines that look alike would garble YAML.
        whole = [Transformer(name="compact_logs", config=TransformerConfig(enabled=False))]
        return [
            *(Tool.of(method, whole) for method in (self.k8s_get, self.k8s_describe)),
            *(Tool.of(method) for method in (self.k8s_list, self.k8s_events, self.k8s_owners, self.k8s_children)),
        ]

    def log_tools(self) -> list[Tool]:
        eagerly = Transformer(name="compact_logs", config=TransformerConfig(input_threshold=2000))
        return [Tool.of(self.k8s_logs, [eagerly])]

    async def k8s_list(
        self, kind: str, namespace: str = "", label_selector: str = "", field_selector: str = ""
    ) -> Output:
        """List objects of any kind, custom ones too, like kubectl get. No namespace means all."""
        table = await self._client.table(kind, namespace, label_selector, field_selector, limit=MAX_ROWS)
        resource = await self._client.resource(kind)
        if not table.rows:
            return Output(f"No {resource.plural} found.", [])
        text = table_text(table, with_namespace=resource.namespaced and not namespace)
        more = f"\nThere are more than these {len(table.rows)}. Use a selector." if table.truncated else ""
        return Output(text + more, table.objects)

    async def k8s_get(self, kind: str, name: str, namespace: str = "", part: str = "") -> Output:
        """One object as YAML, or only a part of it, like spec.containers."""
        obj = await self._object(kind, namespace, name)
        return Output(object_text(obj, part), obj)

    async def k8s_describe(self, kind: str, name: str, namespace: str = "") -> Output:
        """One object as YAML, with its events."""
        obj = await self._object(kind, namespace, name)
        try:
            events = await self._events(ref(obj).namespace, obj["kind"], name)
            about_events = events_text(events)
        except KubeError as error:
            events, about_events = [], f"Cannot be read: {error}"
        return Output(f"{object_text(obj)}\nEvents:\n{about_events}", {"object": obj, "events": events})

    async def k8s_events(
        self, namespace: str = "", kind: str = "", name: str = "", warnings_only: bool = False
    ) -> Output:
        """Recent events, oldest first, of a namespace or of one object."""
        kind = (await self._client.resource(kind)).kind if kind else ""
        events = await self._events(namespace, kind, name, "Warning" if warnings_only else "")
        return Output(events_text(events), events)

    async def _events(self, namespace: str, kind: str, name: str, event_type: str = "") -> list[Object]:
        if re.search(r"[,=\\]", name):
            raise ToolError(f"{name!r} is not a valid Kubernetes name")
        wanted = {"involvedObject.kind": kind, "involvedObject.name": name, "type": event_type}
        fields = label_selector((field, value) for field, value in wanted.items() if value)
        table = await self._client.table("events", namespace, fields=fields, limit=10 * MAX_ROWS)
        return sorted(table.objects, key=event_time)[-MAX_EVENTS:]

    async def k8s_logs(
        self,
        namespace: str,
        pod: str,
        container: str = "",
        previous: bool = False,
        tail_lines: Annotated[int, Field(ge=0)] = 0,
        contains: str = "",
    ) -> Output:
        """A pod's logs: every container's unless one is named. previous reads the run before the last
        restart. contains keeps only lines with that text."""

        async def read(name: str) -> str:
            text = await self._client.logs(namespace, pod, name, previous=previous, tailLines=tail_lines)
            if contains:
                text = await asyncio.to_thread(redact_text, text)  # First, as a secret may span lines.
                text = "\n".join(line for line in text.splitlines() if contains.lower() in line.lower())
            return text.rstrip() or "No log lines."

        if container:
            return Output(await read(container))
        names = [found["name"] for found in containers((await self._object("pods", namespace, pod))["spec"])]
        parts, errors = [], []
        for name in names:
            try:
                parts.append(f"--- container {name}\n{await read(name)}")
            except KubeError as error:
                errors.append(error)
                parts.append(f"--- container {name}\nCannot be read: {error}")
        if len(errors) == len(names):
            raise errors[-1]
        return Output("\n".join(parts))

    async def k8s_owners(self, kind: str, name: str, namespace: str = "") -> Output:
        """The chain of owners above an object, up to its workload."""
        chain = [await self._object(kind, namespace, name)]
        note = ""
        while (owners := dig(chain[-1], "metadata.ownerReferences")) and len(chain) < _MAX_OWNERS:
            owner = next((owner for owner in owners if owner.get("controller")), owners[0])
            group = owner["apiVersion"].rpartition("/")[0]
            try:
                chain.append(await self._object(f"{owner['kind']}.{group}", namespace, owner["name"]))
            except KubeError as error:
                note = f"\nowned by {owner['kind']}/{owner['name']}, which cannot be read: {error}"
                break
        return Output("\nowned by ".join(str(ref(obj)) for obj in chain) + note, chain)

    async def k8s_children(self, kind: str, name: str, namespace: str = "") -> Output:
        """What an object owns, down to its pods, with their state."""
        parent = await self._object(kind, namespace, name)
        labels = label_selector(dig(parent, "spec.selector.matchLabels", {}).items())
        family = {parent["metadata"]["uid"]}
        parts, children = [], []
        for child_kind in _CHILD_KINDS.get(parent["kind"], _ANY_CHILD_KIND):
            table = await self._client.table(child_kind, namespace, labels, limit=10 * MAX_ROWS)
            table.rows = [
                row
                for row in table.rows
                if any(owner["uid"] in family for owner in dig(row.object, "metadata.ownerReferences", []))
            ]
            family.update(child["metadata"]["uid"] for child in table.objects)
            children += table.objects
            if table.rows:
                parts.append(f"{child_kind}:\n{table_text(table, with_namespace=False)}")
        return Output("\n\n".join(parts) or f"{ref(parent)} owns no pods.", children)
