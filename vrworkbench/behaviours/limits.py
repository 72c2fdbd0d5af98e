"""What a script may use. Allowances grow back in simulated time, so that they run out alike in every run."""

from dataclasses import dataclass

from vrworkbench.protocol.snapshot import STEP_RATE

MEMORY_BYTES = 32 * 2**20
RECURSION_DEPTH = 200
RUNS_AT_ONCE = 32  # of all of one script's handlers
WAITS_AT_ONCE = 256
BACKLOG = 1000  # events that a script has not got round to
ARGUMENTS = 64
LONGEST_WAIT = 1e9
STORED_BYTES = 512 * 2**20  # of all scripts that wait outside a worker
LOG_LINES, LOG_CHARACTERS = 100_000, 16 * 2**20  # of all scripts, in one run of `simulate`


class ScriptStopped(Exception):
    """Its text gives the cause and the cure. Without a `line`, it is wherever the script was last seen.

    A `harmless` stop leaves the worker fit for other scripts.
    """

    def __init__(self, text: str, line: int = 0, harmless: bool = False) -> None:
        super().__init__(text)
        self.line = line
        self.harmless = harmless


@dataclass(frozen=True)
class Limit:
    at_once: float
    each_second: float
    what: str
    cure: str

    def __str__(self) -> str:
        return (
            f"it went over the limit of {self.at_once:,} {self.what} at once and "
            f"{self.each_second:,} more each second. {self.cure}"
        )


_WAIT = "If it loops, call wait() in the loop."
LOOP_TURNS = Limit(2_000_000, 1_000_000, "turns of loops", "If this loop is endless, call wait() in it.")
SECONDS = Limit(1, 0.5, "s of processor time", "Do less between two waits.")
CALLS = Limit(10_000, 10_000, "calls to the scene", _WAIT)
COMMANDS = Limit(2_000, 1_000, "commands", _WAIT)
CHANGES = Limit(200, 50, "changes to objects", _WAIT)
LINES = Limit(10_000, 1_000, "printed lines", "Print less.")
CHARACTERS = Limit(1_000_000, 100_000, "printed characters", "Print less.")
HANDLER_RUNS = Limit(500, 500, "runs of handlers", "Send it fewer commands.")


class Allowances:
    """What one script has left of each limit. `step` is the present."""

    def __init__(self) -> None:
        self.step = 0
        self._left: dict[str, tuple[float, int]] = {}

    def has(self, limit: Limit, amount: float = 1) -> bool:
        """Take `amount`, if there is that much."""
        left, step = self._left.get(limit.what, (limit.at_once, self.step))
        left = min(limit.at_once, left + (self.step - step) * limit.each_second / STEP_RATE)
        if amount <= left:
            self._left[limit.what] = (left - amount, self.step)
        return amount <= left

    def spend(self, limit: Limit, amount: float = 1) -> None:
        if not self.has(limit, amount):
            raise ScriptStopped(str(limit))
