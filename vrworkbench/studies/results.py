"""A study's folder: a copy of its file, a journal for each participant, and the table made from those."""

import time
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from vrworkbench.errors import InputError, WorkbenchError
from vrworkbench.files.atomic import write_atomically
from vrworkbench.files.locks import take_lock
from vrworkbench.files.table_writing import write_table
from vrworkbench.files.text import read_text
from vrworkbench.studies.averages import Level, Row
from vrworkbench.studies.journal import FORMAT, Enrolment, Journal, read_journal
from vrworkbench.studies.kind import Trial
from vrworkbench.studies.order import trials_of
from vrworkbench.studies.study_file import Study, read_study

MAX_PARTICIPANTS = 999
MAX_NAME = 100
MAX_TRAITS = 20
STUDY, TABLE, REPORT = "study.toml", "trials.csv", "report.html"

_WHO = ("participant", "number", "simulated")
_WHICH = ("trial", "block", "phase", "repetition")
_WHERE = ("site", "frame_rate", "ended")
_ENROLLING_SECONDS = 30.0


def plain_name(what: str, name: str) -> str:
    """One spelling for what looks alike, such as é typed in two ways, or a full-width equals sign."""
    text = " ".join(unicodedata.normalize("NFKC", name).split())
    if not 0 < len(text) <= MAX_NAME or any(unicodedata.category(each) in ("Cc", "Cs") for each in text):
        raise InputError(f"{what} is {name[:40]!r}. Use from 1 to {MAX_NAME} printable characters.")
    return text


def read_traits(study: Study, pairs: Sequence[str]) -> dict[str, str]:
    if len(pairs) > MAX_TRAITS:
        raise InputError(f"--trait is given {len(pairs)} times. The limit is {MAX_TRAITS}.")
    traits: dict[str, str] = {}
    for pair in pairs:
        given, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--trait is {pair[:40]!r}. Use NAME=VALUE, such as hand=left.")
        name = plain_name("a --trait's name", given).casefold()
        if name in (*_columns(study, ()), *traits):
            raise InputError(f'--trait {name}: the table has a column "{name}" already. Use another name.')
        traits[name] = plain_name(f"--trait {name}", value)
    return traits


class Results:
    def __init__(self, folder: Path, study: Study) -> None:
        self.folder = folder
        self.study = study

    @classmethod
    def open(cls, folder: Path) -> "Results":
        if not (folder / STUDY).is_file():
            raise InputError(f"{folder}: there is no {STUDY} here. Name the folder of a study's results.")
        return cls(folder, read_study(folder / STUDY))

    def journals(self) -> list[Journal]:
        """Everyone's, by their number. They must all be of this study."""
        paths = sorted((self.folder / "participants").glob("[!.]*.jsonl"))
        if len(paths) > MAX_PARTICIPANTS:
            raise InputError(f"{self.folder}: over {MAX_PARTICIPANTS} participants. Move some elsewhere.")
        journals = sorted(map(read_journal, paths), key=lambda journal: journal.enrolment.number)
        seen: dict[object, Journal] = {}
        for journal in journals:
            who = journal.enrolment
            self._check_design(journal)
            for key in (who.number, _known_as(who.participant)):
                if seen.setdefault(key, journal) is not journal:
                    raise InputError(
                        f"{journal.path}: {seen[key].path.name} has participant {key!r} too. "
                        "Move one of the two out of the folder."
                    )
            if who.simulated != journals[0].enrolment.simulated:
                raise self._mixed()
        return journals

    @contextmanager
    def enrol(
        self, name: str, traits: Mapping[str, str], number: int | None = None, simulated: bool = False
    ) -> Iterator[Journal]:
        """The participant's journal, new or as it was left, which no other run can have meanwhile."""
        with ExitStack() as sitting:
            with self._locked("folder", _ENROLLING_SECONDS, "another run is enrolling someone"):
                journals = self.journals()
                if journals and journals[0].enrolment.simulated != simulated:
                    raise self._mixed()
                journal = self._find(journals, name, traits, number)
                if journal is None:
                    journal = self._new(journals, name, traits, number, simulated)
                busy = f'"{name}" is doing this study in another run'
                sitting.enter_context(self._locked(str(journal.enrolment.number), 0.0, busy))
            # A run that has just ended may have added to it.
            yield read_journal(journal.path)

    def remaining(self, journal: Journal) -> tuple[list[Trial], list[Trial]]:
        """All of a participant's trials, and those that are still to do."""
        trials = trials_of(self.study, journal.enrolment.number, journal.enrolment.traits)
        for record in journal.records:
            if record.trial > len(trials) or record.condition != trials[record.trial - 1].condition:
                raise InputError(
                    f"{journal.path}: trial {record.trial} is not as this study orders it for participant "
                    f"{journal.enrolment.number}. Restore the file, or use another folder."
                )
        finished = journal.finished
        return trials, [trial for trial in trials if trial.number not in finished]

    def write_table(self, journals: Sequence[Journal]) -> Path:
        traits = dict.fromkeys(name for journal in journals for name in journal.enrolment.traits)
        header = _columns(self.study, list(traits))
        write_table(
            self.folder / TABLE, header, ([row.get(name) for name in header] for row in rows(journals))
        )
        return self.folder / TABLE

    def _find(
        self, journals: Sequence[Journal], name: str, traits: Mapping[str, str], number: int | None
    ) -> Journal | None:
        for journal in journals:
            who = journal.enrolment
            if _known_as(who.participant) == _known_as(name):
                if number not in (None, who.number) or not traits.items() <= who.traits.items():
                    known = "".join(f", {name}={value}" for name, value in who.traits.items())
                    raise InputError(
                        f'{journal.path}: "{who.participant}" began as number {who.number}{known}. '
                        "Leave out --number and --trait to carry on, or use another name."
                    )
                return journal
            if who.number == number:
                raise InputError(f'--number {number}: that is "{who.participant}". Use another number.')
        return None

    def _new(
        self,
        journals: Sequence[Journal],
        name: str,
        traits: Mapping[str, str],
        number: int | None,
        simulated: bool,
    ) -> Journal:
        # The lowest free number, so that whoever replaces a withdrawn participant gets their order.
        taken = {journal.enrolment.number for journal in journals}
        number = number or next(free for free in count(1) if free not in taken)
        path, copy = self.folder / "participants" / f"{number:03}.jsonl", self.folder / STUDY
        if number > MAX_PARTICIPANTS or path.exists():
            raise InputError(f"{path}: there is no room for participant {number}. Use another folder.")
        if not copy.exists():
            write_atomically(copy, read_text(self.study.path))
        elif read_study(copy).design != self.study.design:
            raise InputError(f"{copy}: this is another study. Use another folder.")
        journal = Journal(
            path, Enrolment(FORMAT, name, number, simulated, dict(self.study.design), {**traits})
        )
        journal.write()
        return journal

    def _check_design(self, journal: Journal) -> None:
        then, now = journal.enrolment.design, self.study.design
        changed = [key for key in {**then, **now} if then.get(key) != now.get(key)]
        if changed:
            changes = "; ".join(
                f"{key} was {then.get(key, 'left out')} and is {now.get(key, 'left out')}" for key in changed
            )
            raise InputError(
                f"{self.study.path}: the study has changed since {journal.path} began ({changes[:400]}). "
                f"Change it back, or use another folder. {self.folder / STUDY} is a copy from the start."
            )

    def _mixed(self) -> InputError:
        return InputError(
            f"{self.folder}: real and simulated participants cannot share a folder. Use another for each."
        )

    @contextmanager
    def _locked(self, name: str, patience: float, busy: str) -> Iterator[None]:
        """The lock ends with its process, however that ends."""
        path, deadline = self.folder / "participants" / f".{name}.lock", time.monotonic() + patience
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = path.open("ab")
        except OSError as error:
            raise InputError(
                f"{self.folder}: cannot be written ({error.strerror}). Choose another folder."
            ) from None
        with lock:
            while not take_lock(lock):
                if time.monotonic() >= deadline:
                    raise WorkbenchError(f"{self.folder}: {busy}. End that run first.")
                time.sleep(0.05)
            yield


def rows(journals: Sequence[Journal]) -> list[Row]:
    """A row for each attempt."""
    found: list[Row] = []
    for journal in journals:
        who = journal.enrolment
        person: dict[str, Level] = dict(zip(_WHO, (who.participant, who.number, who.simulated), strict=True))
        for record in sorted(journal.records, key=lambda each: each.trial):
            own = {name: getattr(record, name) for name in (*_WHICH, "outcome", *_WHERE)}
            found.append({**who.traits, **record.measures, **record.condition, **own, **person})
    return found


def _known_as(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _columns(study: Study, traits: Sequence[str]) -> list[str]:
    measures = (measure.name for measure in study.kind.measures)
    return [*_WHO, *traits, *_WHICH, *study.kind.factors, "outcome", *measures, *_WHERE]
