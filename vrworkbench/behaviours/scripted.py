"""A simulation together with its scripts, in simulated time."""

from collections.abc import Iterable
from typing import Protocol, Self

from vrworkbench.behaviours import limits
from vrworkbench.behaviours.scripts import Scripts, Simulated
from vrworkbench.errors import warn
from vrworkbench.protocol.commands import Command
from vrworkbench.protocol.events import Event


class Steppable(Simulated, Protocol):
    def step(self, commands: Iterable[Command] = ()) -> list[Event]: ...


class Scripted:
    """Step this in place of the simulation, and every run gives the same result. A context manager.

    The top levels run as it is made. `log` holds the lines that scripts have printed, and `commands` all that
    went into the last step, theirs included. Closing it leaves the simulation open.
    """

    def __init__(self, simulation: Steppable) -> None:
        self.log: list[str] = []
        self.commands: list[Command] = []
        self._simulation = simulation
        self._lines = self._characters = 0
        self._full = False
        self.scripts = Scripts(simulation, self._keep, live=False)
        try:
            self.scripts.settle()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.scripts.close()

    def step(self, commands: Iterable[Command] = ()) -> list[Event]:
        self.commands = [*commands, *self.scripts.take_commands()]
        events = self._simulation.step(self.commands)
        if events:
            self.scripts.see(events)
        self.scripts.settle()
        return events

    def _keep(self, lines: list[str]) -> None:
        for line in lines:
            self._lines += 1
            self._characters += len(line)
            if self._lines <= limits.LOG_LINES and self._characters <= limits.LOG_CHARACTERS:
                self.log.append(line)
            elif not self._full:
                self._full = True
                warn(
                    f"The scripts have printed over {limits.LOG_LINES:,} lines or "
                    f"{limits.LOG_CHARACTERS >> 20} MiB, so the log ends here. Print less."
                )
