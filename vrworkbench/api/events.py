"""Private. The simulation's events in a form that stays the same when the protocol changes."""

from dataclasses import dataclass

from vrworkbench.protocol import events as tell
from vrworkbench.protocol import objects
from vrworkbench.scene.model import Scene


@dataclass(frozen=True)
class Event:
    """Something that happened at `time`, in simulated seconds. Later releases may add kinds."""

    kind: str
    time: float
    parts: tuple[str, ...] = ()
    hand: str = ""
    object: str = ""
    name: str = ""  # of the mate, variable, trigger, command or action
    value: bool | int | float | str | None = None


class Translator:
    def __init__(self, scene: Scene) -> None:
        self._names = dict(enumerate(part.name for part in scene.parts))

    def public(self, event: tell.Event, time: float) -> Event | None:
        """None for what only a station needs."""
        names = self._names
        match event:
            case tell.PartAdded():
                names[event.id] = event.part.name
                return Event("added", time, (event.part.name,))
            case tell.PartRemoved():
                return Event("removed", time, (names[event.id],))
            case tell.PartRested():
                return Event("rested", time, (names[event.id],))
            case tell.PartFrozen():
                return Event("frozen", time, (names[event.id],), value=event.frozen)
            case tell.Grabbed():
                return Event("grabbed", time, (names[event.id],), event.hand)
            case tell.Released():
                return Event("released", time, (names[event.id],), event.hand)
            case tell.MateChanged():
                parts = tuple(names[id] for id in event.ids)
                return Event("mate", time, parts, name=event.mate, value=event.state)
            case tell.Notice():
                return Event("notice", time, value=event.text)
            case objects.VariableChanged():
                return Event("variable", time, object=event.object, name=event.variable, value=event.value)
            case objects.Triggered():
                other = (event.other,) if event.other else ()
                return Event("trigger", time, other, "", event.object, event.trigger, event.entered)
            case objects.CommandReceived():
                return Event("command", time, object=event.object, name=event.command)
            case objects.ActionFinished():
                return Event("action", time, object=event.object, name=event.action, value=event.outcome)
        return None
