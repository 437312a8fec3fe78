"""Discovery comes in two forms: one APIResourceList for each group version, or all of them aggregated."""

from alertbed_core.kube.api import Object, Resource, dig

AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"

_SAME_IN_BOTH = ("verbs", "shortNames", "categories")


def _shared(entry: Object) -> Object:
    return {key: entry[key] for key in _SAME_IN_BOTH if entry.get(key)}


def group_of(listing: Object) -> str:
    return str(listing["groupVersion"].rpartition("/")[0])


def from_aggregated(groups: list[Object]) -> list[Object]:
    return [
        {
            "groupVersion": f"{dig(group, 'metadata.name', '')}/{version['version']}".removeprefix("/"),
            "resources": [entry for resource in dig(version, "resources", []) for entry in _entries(resource)],
        }
        for group in groups
        for version in dig(group, "versions", [])
    ]


def _entries(resource: Object) -> list[Object]:
    def entry(name: str, singular: str, found: Object) -> Object:
        kind, namespaced = dig(found, "responseKind.kind", ""), resource["scope"] == "Namespaced"
        return {"name": name, "singularName": singular, "namespaced": namespaced, "kind": kind, "verbs": []} | _shared(
            found
        )

    name = resource["resource"]
    parts = [entry(f"{name}/{part['subresource']}", "", part) for part in dig(resource, "subresources", [])]
    return [entry(name, dig(resource, "singularResource", ""), resource), *parts]


def to_aggregated(listings: list[Object]) -> Object:
    groups: dict[str, list[Object]] = {}
    for listing in listings:
        group, _, version = listing["groupVersion"].rpartition("/")
        resources: dict[str, Object] = {}
        for entry in sorted(listing["resources"], key=lambda entry: "/" in entry["name"]):
            name, _, part = entry["name"].partition("/")
            common = {"responseKind": {"group": group, "version": version, "kind": entry["kind"]}, **_shared(entry)}
            if not part:
                scope = "Namespaced" if entry["namespaced"] else "Cluster"
                singular = dig(entry, "singularName", "")
                resources[name] = {"resource": name, "scope": scope, "singularResource": singular, **common}
            elif name in resources:
                resources[name].setdefault("subresources", []).append({"subresource": part, **common})
        found = {"version": version, "resources": list(resources.values()), "freshness": "Current"}
        groups.setdefault(group, []).append(found)
    return {
        "kind": "APIGroupDiscoveryList",
        "apiVersion": "apidiscovery.k8s.io/v2",
        "metadata": {},
        "items": [{"metadata": {"name": group}, "versions": versions} for group, versions in groups.items()],
    }


def listable(listings: list[Object]) -> list[Resource]:
    """Versions come in order of preference, and a kind may be in only one of them."""
    found: dict[tuple[str, str], Resource] = {}
    for listing in listings:
        group, _, version = listing["groupVersion"].rpartition("/")
        for entry in listing["resources"]:
            if "/" not in entry["name"] and "list" in dig(entry, "verbs", []) and (group, entry["name"]) not in found:
                found[group, entry["name"]] = Resource(
                    group=group,
                    version=version,
                    plural=entry["name"],
                    kind=entry["kind"],
                    namespaced=entry["namespaced"],
                    short_names=dig(entry, "shortNames", []),
                    categories=dig(entry, "categories", []),
                )
    return list(found.values())
