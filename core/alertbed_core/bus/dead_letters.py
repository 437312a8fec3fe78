"""Gives an incident that was given up on a fresh start."""

from alertbed_core.bus.connection import Bus
from alertbed_core.bus.messages import IncidentState, Ticket
from alertbed_core.reports import Usage
from alertbed_core.schema import now


async def retry(bus: Bus, incident: str) -> bool:
    """False if it is no dead letter. The ticket comes first, so a worker finishes what a crash here leaves undone."""
    letter, state = await bus.dead_letters.get(incident), await bus.incidents.get(incident)
    if not (letter and state):
        return False
    ticket = Ticket(incident=incident, round=letter.round + 1, is_retry=True)
    await bus.queue_of(state).create(ticket.key, ticket)
    await reopen(bus, ticket)
    return True


async def reopen(bus: Bus, ticket: Ticket) -> None:
    """Clears what earlier rounds left. It can be repeated at any time."""
    for stream in (bus.verdicts, bus.reports, bus.dead_letters):
        stored = await stream.get_stored(ticket.incident)
        if stored and stored.value.round < ticket.round:
            await stream.remove(stored.revision)
    if seen := await bus.incidents.get_stored(ticket.incident):
        fresh = {"round": ticket.round, "attempts": 0, "failures": 0, "last_error": "", "spent": Usage()}

        def change(found: IncidentState | None) -> IncidentState:
            state = found or seen.value
            return state if state.round >= ticket.round else state.model_copy(update=fresh | {"updated_at": now()})

        await bus.incidents.update(ticket.incident, change, seen)
