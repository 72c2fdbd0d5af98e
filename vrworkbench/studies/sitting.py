"""One participant's way through their trials, whoever steps the scene."""

import math
import random
from collections.abc import Sequence
from datetime import UTC, datetime

from vrworkbench.protocol.commands import Command
from vrworkbench.studies.journal import DONE, FINAL, SKIPPED, TIMED_OUT, Journal, Record
from vrworkbench.studies.kind import Attempt, Measures, Participant, Seen, Trial
from vrworkbench.studies.results import Results

_MOST_SIMULATED_ATTEMPTS = 5  # at one trial


class Sitting:
    """`attempt` is the one in progress, at `waiting[0]`. `most` ends the sitting after so many trials."""

    def __init__(self, results: Results, journal: Journal, site: str = "", most: int | None = None) -> None:
        self.study, self.journal = results.study, journal
        self.trials, self.waiting = results.remaining(journal)
        self.attempt: Attempt | None = None
        self.outcome = ""  # of the last attempt
        self._site = site
        self._left_over = 0 if most is None else max(len(self.waiting) - most, 0)
        self._participant: Participant | None = None
        self._frames, self._first, self._last = 0, 0.0, 0.0

    @property
    def over(self) -> bool:
        return len(self.waiting) <= self._left_over

    def begin(self) -> Attempt | None:
        """None if there was no simulated participant for the trial, which has then been skipped."""
        trial, kind = self.waiting[0], self.study.kind
        self.attempt, self._frames = kind.attempt(trial), 0
        if self.journal.enrolment.simulated:
            earlier = sum(record.trial == trial.number for record in self.journal.records)
            person = random.Random(f"{self.study.seed} person {self.journal.enrolment.number}")
            self._participant = kind.participant(
                self.attempt, person, random.Random(f"{trial.seed} {earlier}")
            )
            if self._participant is None or earlier >= _MOST_SIMULATED_ATTEMPTS:
                self.end(SKIPPED)
        return self.attempt

    def update(self, seen: Seen) -> Sequence[Command]:
        attempt = self.attempt
        assert attempt is not None
        self._first, self._last = self._first if self._frames else seen.now, seen.now
        self._frames += 1
        ending = attempt.update(seen)
        commands, attempt.commands = attempt.commands, []
        # A person may rest before they begin, but a simulated one that never begins must not hang the run.
        began = self._first if attempt.began is None and self._participant else attempt.began
        if ending:
            self.end(ending.fault or DONE, ending.measures)
        elif began is not None and seen.now - began > self.study.time_limit:
            self.end(TIMED_OUT)
        elif self._participant:
            commands += self._participant.act(seen)
        return commands

    def end(self, outcome: str, measures: Measures | None = None) -> None:
        """It is on disk when this returns."""
        self.journal.add(self._record(self.waiting[0], outcome, measures or {}))
        self.attempt, self.outcome = None, outcome
        if outcome in FINAL:
            del self.waiting[0]

    def _record(self, trial: Trial, outcome: str, measures: Measures) -> Record:
        span = self._last - self._first
        return Record(
            trial.number,
            trial.block,
            trial.phase,
            trial.repetition,
            dict(trial.condition),
            outcome,
            {
                name: round(float(value), 9) if value is not None and math.isfinite(value) else None
                for name, value in measures.items()
            },
            self._site,
            round((self._frames - 1) / span, 1) if self._site and self._frames > 1 and span > 0 else None,
            datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        )
