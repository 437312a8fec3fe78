"""When alerts belong together, and when an incident is over. Nothing here does I/O."""

from collections.abc import Mapping
from datetime import datetime

from alertbed_core.alerts import Alert, digest, trial_of
from alertbed_core.bus.messages import IncidentState
from alertbed_core.schema import now
from alertbed_core.settings import Settings
from alertbed_core.workloads import Subject


def group_of(alert: Alert, sender_group: str, settings: Settings) -> tuple[str, Subject]:
    """The grouping key, and the subject that all its alerts share."""
    subject = Subject.of(alert.labels)
    scope = (trial_of(alert.labels), subject.cluster, subject.namespace)
    if settings.grouping == "workload" and subject.workload:
        return digest(*scope, subject.workload.family, subject.workload.name), subject
    subject.workload = None
    if settings.grouping == "labels":
        return digest(*scope, [alert.labels.get(name) for name in settings.group_labels]), subject
    return digest(*scope, sender_group or alert.name), subject


def with_alerts(incident: IncidentState, alerts: Mapping[str, Alert]) -> IncidentState:
    """The incident once these alerts, by id, have joined it. Applying them twice changes nothing."""
    members = dict.fromkeys(alerts, "firing") | incident.members
    # An alert's resolution also ends any earlier spell of it, whose own was never sent.
    resolved_up_to: dict[str, str] = {}
    last_resolved_at = incident.last_resolved_at
    for alert_id in sorted(alerts):
        alert = alerts[alert_id]
        if alert.ends_at:
            resolved_up_to[alert.series] = alert_id
            if members[alert_id] == "firing":
                last_resolved_at = max(alert.ends_at, last_resolved_at or alert.ends_at)
    if resolved_up_to:
        ended = "resolved" if incident.started_at else "resolved_early"
        for alert_id, state in members.items():
            if state == "firing" and alert_id <= resolved_up_to.get(alert_id.partition("-")[0], ""):
                members[alert_id] = ended
    if members == incident.members:
        return incident
    return incident.model_copy(update={"members": members, "last_resolved_at": last_resolved_at, "updated_at": now()})


def is_closed(incident: IncidentState, at: datetime, settings: Settings) -> bool:
    if at - incident.began_at > settings.max_incident_age:
        return True
    quiet_since = None if incident.is_firing else incident.last_resolved_at
    return quiet_since is not None and at - quiet_since > settings.flap_window
