"""Kubernetes tools. They speak only HTTP GET, so a live cluster and a snapshot are alike to them."""

import asyncio
import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from alertbed_core.kube.api import KubeError, Object, Table, containers, dig, label_selector, ref
from alertbed_core.kube.client import KubeClient
from alertbed_core.redaction import redact_text
from alertbed_core.toolsets import Transformer, TransformerConfig
from alertbed_investigator.tools.certificates import certificates_text
from alertbed_investigator.tools.changes import SOURCES, changes_in
from alertbed_investigator.tools.kubernetes_text import event_time, events_text, object_text, table_text
from alertbed_investigator.tools.pod_health import is_sick, sickness
from alertbed_investigator.tools.tool import UNFOLDED, Output, Tool, ToolError

MAX_ROWS = 500
MAX_EVENTS = 100
MAX_CHANGES = 20
MAX_PODS_LOGGED = 10
_OVERVIEW_ROWS = 20  # Of sick pods, and of warnings.
_OVERVIEW_KINDS = ("deployments", "statefulsets", "daemonsets", "cronjobs", "services", "persistentvolumeclaims")
# The kubelet has sent its 200 by the time it fails, so its complaint comes as the whole log.
_NO_LOG = re.compile(r"(?:unable to retrieve container logs for|failed to try resolving symlinks in path) .*")
_NO_LINES = "No log lines."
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
        unfolded = (self.k8s_get, self.k8s_describe, self.k8s_overview, self.k8s_changes, self.k8s_certificate)
        return [
            *(Tool.of(method, UNFOLDED) for method in unfolded),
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
            return Output(f"No {resource.plural} found.", [], is_empty=True)
        text = table_text(table, with_namespace=resource.namespaced and not namespace)
        more = f"\nThere are more than these {len(table.rows)}. Use a selector." if table.truncated else ""
        return Output(text + more, table.objects, is_partial=table.truncated)

    async def k8s_get(self, kind: str, name: str, namespace: str = "", part: str = "") -> Output:
        """One object as YAML, or only a part of it, like spec.containers."""
        obj = await self._object(kind, namespace, name)
        return Output(object_text(obj, part), obj)

    async def k8s_describe(self, kind: str, name: str, namespace: str = "") -> Output:
        """One object as YAML, with its events."""
        obj = await self._object(kind, namespace, name)
        try:
            events = await self._events(ref(obj).namespace, obj["kind"], name)
            about_events, is_partial = events_text(events), len(events) == MAX_EVENTS
        except KubeError as error:
            events, about_events, is_partial = [], f"Cannot be read: {error}", True
        text = f"{object_text(obj)}\nEvents:\n{about_events}"
        return Output(text, {"object": obj, "events": events}, is_partial=is_partial)

    async def k8s_events(
        self, namespace: str = "", kind: str = "", name: str = "", warnings_only: bool = False
    ) -> Output:
        """Recent events, oldest first, of a namespace or of one object."""
        kind = (await self._client.resource(kind)).kind if kind else ""
        events = await self._events(namespace, kind, name, "Warning" if warnings_only else "")
        return Output(events_text(events), events, is_empty=not events, is_partial=len(events) == MAX_EVENTS)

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
        """A pod's logs: every container's unless one is named. pod may be a workload or Service, like
        deploy/cart, for all its pods. previous reads the run before the last restart. contains keeps only
        lines with that text."""

        async def read(pod_name: str, name: str) -> str:
            text = await self._client.logs(namespace, pod_name, name, previous=previous, tailLines=tail_lines)
            if _NO_LOG.fullmatch(text.rstrip()):
                raise KubeError(404, f"the node no longer has this log: {text.rstrip()}")
            if contains:
                text = await asyncio.to_thread(redact_text, text)  # First, as a secret may span lines.
                text = "\n".join(line for line in text.splitlines() if contains.lower() in line.lower())
            return text.rstrip() or _NO_LINES

        kind, _, owner = pod.rpartition("/")
        if container and not kind:
            text = await read(pod, container)
            return Output(text, is_empty=text == _NO_LINES)
        pods = sorted(await self._pods_of(kind or "pods", namespace, owner), key=sickness, reverse=True)
        parts, errors = [], []
        for found in pods[:MAX_PODS_LOGGED]:
            for name in [container] if container else [one["name"] for one in containers(found["spec"])]:
                heading = f"--- pod {ref(found).name} container {name}" if kind else f"--- container {name}"
                try:
                    parts.append(f"{heading}\n{await read(ref(found).name, name)}")
                except KubeError as error:
                    errors.append(error.with_traceback(None))  # A cycle through this frame would keep the logs.
                    parts.append(f"{heading}\nCannot be read: {error}")
        if len(errors) == len(parts):
            raise errors.pop() if errors else ToolError(f"{pod} has no pods, so there are no logs.", "not_found")
        is_empty = all(part.partition("\n")[2] == _NO_LINES for part in parts)
        if len(pods) > MAX_PODS_LOGGED:
            parts.append(f"These are {MAX_PODS_LOGGED} of {len(pods)} pods, the sickest first.")
        return Output("\n".join(parts), is_empty=is_empty, is_partial=bool(errors) or len(pods) > MAX_PODS_LOGGED)

    async def _pods_of(self, kind: str, namespace: str, name: str) -> list[Object]:
        obj = await self._object(kind, namespace, name)
        if obj["kind"] == "Pod":
            return [obj]
        if obj["kind"] == "Service":
            labels = label_selector(dig(obj, "spec.selector", {}).items())
            return (await self._client.table("pods", namespace, labels, limit=MAX_ROWS)).objects if labels else []
        return [child for child in (await self.k8s_children(kind, name, namespace)).data if child["kind"] == "Pod"]

    async def _tables(self, kinds: Sequence[str], namespace: str) -> tuple[dict[str, Table], list[str]]:
        """Those that can be read, and a note on each that is missing or cut short."""
        tables, notes, errors = {}, [], []
        for kind in kinds:
            try:
                tables[kind] = await self._client.table(kind, namespace, limit=10 * MAX_ROWS)
            except KubeError as error:
                errors.append(error)
                notes.append(f"{kind} cannot be read: {error}")
        if not tables:
            raise errors[0]
        notes += [f"Only {len(table.rows)} {kind} were read." for kind, table in tables.items() if table.truncated]
        return tables, notes

    async def k8s_overview(self, namespace: str) -> Output:
        """A namespace at a glance: workloads, Services, claims, sick pods and warnings."""
        tables, notes = await self._tables((*_OVERVIEW_KINDS, "pods", "events"), namespace)
        pods, events = tables.pop("pods", None), tables.pop("events", None)
        parts = [
            f"{kind}:\n{table_text(table, with_namespace=not namespace)}"
            for kind, table in tables.items()
            if table.rows
        ]
        if pods:
            sick = [row for row in pods.rows if is_sick(row.object)]
            parts.append(f"{len(sick)} of {len(pods.rows)} pods are not ready or have restarted.")
            pods.rows = sorted(sick, key=lambda row: sickness(row.object), reverse=True)[:_OVERVIEW_ROWS]
            parts += [table_text(pods, with_namespace=not namespace)] if sick else []
        if events:
            warnings = sorted((event for event in events.objects if event.get("type") == "Warning"), key=event_time)
            parts.append(f"Latest warnings, of {len(warnings)}:\n{events_text(warnings[-_OVERVIEW_ROWS:])}")
        return Output("\n".join([*parts, *notes]), is_partial=True)  # A glance leaves things out.

    async def k8s_changes(self, namespace: str = "", name: str = "") -> Output:
        """What changed, newest first: rollouts with their differences, scaling and config. name keeps one object's."""
        tables, notes = await self._tables(SOURCES, namespace)
        objects = [obj for table in tables.values() for obj in table.objects]
        changes = [change for change in changes_in(objects) if name in ("", change.target.name)]
        if len(changes) > MAX_CHANGES:
            notes.append(f"And {len(changes) - MAX_CHANGES} earlier ones. Give a name.")
        is_partial = bool(notes)
        if not any(dig(obj, "metadata.managedFields") for obj in objects):
            notes.append("Edits in place, as of a ConfigMap, Secret or Service, are not dated here and do not show.")
        lines = [*map(str, changes[:MAX_CHANGES])] or ["No changes found."]
        return Output("\n".join([*lines, *notes]), is_empty=not changes, is_partial=is_partial)

    async def k8s_certificate(self, name: str, namespace: str, kind: str = "Secret") -> Output:
        """Subject, issuer, names and dates of the certificates in a Secret or ConfigMap."""
        if (await self._client.resource(kind)).name not in ("secrets", "configmaps"):
            raise ToolError("kind must be Secret or ConfigMap")
        return Output(certificates_text(await self._object(kind, namespace, name)))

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
        return Output("\nowned by ".join(str(ref(obj)) for obj in chain) + note, chain, is_partial=bool(note))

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
        return Output("\n\n".join(parts) or f"{ref(parent)} owns no pods.", children, is_empty=not children)
