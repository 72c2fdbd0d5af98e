"""Check and plan in a process of its own, so that a frame loop never waits for it. Both ends are here."""

import logging
import threading

import msgspec

from vrworkbench.errors import LOG, WorkbenchError
from vrworkbench.files.workers import Parent, Worker, WorkerEnded, serve
from vrworkbench.review.checking.verdict import Verdict
from vrworkbench.scene.guide import Plan
from vrworkbench.scene.model import Scene

_NICENESS = 10


class Job(msgspec.Struct):
    """With `reordered`, only ways for that plan's steps are sought, in its order."""

    scene: Scene
    reordered: Plan | None = None


class Reply(msgspec.Struct):
    verdict: Verdict | None = None
    plan: Plan | None = None
    problem: str = ""
    news: str = ""  # a line of progress, after which more follows


class Checking:
    def __init__(self, job: Job) -> None:
        self.outcome: Reply | None = None
        self.news = ""
        self._worker = Worker[Job, Reply](__name__, Reply)
        self._thread = threading.Thread(target=self._wait, args=(job,), name="checking", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._worker.kill()
        self._thread.join()

    def _wait(self, job: Job) -> None:
        with self._worker as worker:
            try:
                worker.send(job)
                while (reply := worker.receive()).news:
                    self.news = reply.news
                self.outcome = reply
            except WorkerEnded as cause:
                self.outcome = Reply(problem=f"the search was stopped ({cause}).")


class _Progress(logging.Handler):
    def __init__(self, parent: Parent[Job, Reply]) -> None:
        super().__init__()
        self._parent = parent

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.INFO:
            self._parent.send(Reply(news=record.getMessage()))


def _check(parent: Parent[Job, Reply]) -> None:
    from vrworkbench.review.checking.check import check_scene
    from vrworkbench.review.planning.planner import follow_order

    LOG.setLevel(logging.INFO)
    LOG.addHandler(_Progress(parent))
    for job in parent:
        try:
            if job.reordered:
                parent.send(Reply(plan=follow_order(job.scene, job.reordered)))
            else:
                verdict = check_scene(job.scene)
                parent.send(Reply(verdict, verdict.plan))
        except WorkbenchError as error:
            parent.send(Reply(problem=str(error)))


if __name__ == "__main__":
    serve(Job, _check, _NICENESS)
