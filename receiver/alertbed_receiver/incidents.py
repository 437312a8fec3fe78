"""When alerts belong together, and when an incident is over. Nothing here does I/O."""

from collections.abc import Collection, Mapping

from alertbed_core.alerts import Alert, digest, parse_alert_id, trial_of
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


def is_closed(incident: IncidentState, newcomers: Collection[Alert], settings: Settings) -> bool:
    """Whether these new alerts come too late to join."""
    at = max(alert.starts_at for alert in newcomers)
    if at - incident.began_at > settings.max_incident_age:
        return True
    # An alert that starts again has ended, though its resolution may be late or lost. Not knowing when,
    # we take the earliest time: a needless investigation does less harm than a missed one.
    restarted = {alert.series: alert.id for alert in newcomers}
    ends = [incident.last_resolved_at] if incident.last_resolved_at else []
    for alert_id, state in incident.members.items():
        if state == "firing":
            series, started = parse_alert_id(alert_id)
            if alert_id > restarted.get(series, ""):
                return False
            ends.append(started)
    return bool(ends) and at - max(ends) > settings.flap_window
