"""A hand sampled faster than a network needs is sent about 60 times a second, at the same speed."""

from collections.abc import Sequence

from vrworkbench.protocol.commands import Command, MoveHand

_INTERVAL = 0.0145
_OVERDUE = 0.03  # with no next sample by then, the hand has stopped


class Thinner:
    def __init__(self) -> None:
        self._kept_back: dict[str, MoveHand] = {}
        self._sent_at: dict[str, float] = {}

    def pass_on(self, commands: Sequence[Command], now: float) -> list[Command]:
        """What to send now. With no commands, only what has been kept back for too long."""
        passed: list[Command] = []
        for command in commands:
            if isinstance(command, MoveHand) and 0 < command.glide < _INTERVAL:
                earlier = self._kept_back.get(command.hand)
                glide = command.glide + (earlier.glide if earlier else 0.0)
                self._kept_back[command.hand] = MoveHand(command.hand, command.pose, glide)
            else:
                passed += (*self.flush(), command)
        self._sent_at = {hand: at for hand, at in self._sent_at.items() if now - at < _OVERDUE}
        for hand, move in list(self._kept_back.items()):
            if move.glide >= _INTERVAL or hand not in self._sent_at:
                passed.append(self._kept_back.pop(hand))
                self._sent_at[hand] = now
        return passed

    def flush(self) -> list[Command]:
        kept_back, self._kept_back = self._kept_back, {}
        return list(kept_back.values())
