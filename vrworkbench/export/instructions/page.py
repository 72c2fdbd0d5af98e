"""The instructions as one HTML page that needs no other file and runs no script."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from vrworkbench.cad.overlaps.solids import bodies_of
from vrworkbench.cad.portable import scene_title
from vrworkbench.cad.progress import counted
from vrworkbench.export.instructions.drawing import Ink
from vrworkbench.export.instructions.pictures import LARGE, SMALL, TINY, Illustrator
from vrworkbench.export.instructions.steps import Fitting, Item, common_name, work_of
from vrworkbench.export.instructions.wording import directions, problems
from vrworkbench.files.pages import render_page
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.review.checking.verdict import Verdict
from vrworkbench.review.planning.directions import up_of
from vrworkbench.review.planning.workpieces import benches
from vrworkbench.scene.model import Scene
from vrworkbench.spatial.vectors import vector


@dataclass(frozen=True)
class Instruction:
    """`builds` and `fits` are letters: of the sub-assembly that it is a step of, and of one that it fits."""

    parts: list[str]
    name: str
    quantity: int
    item: Item | None
    tool: str | None
    holding: str | None
    builds: str | None
    fits: str | None
    directions: list[str]
    problems: list[str]
    pictures: tuple[bytes, bytes]


@dataclass(frozen=True)
class Instructions:
    start: list[str]
    items: list[Item]
    steps: list[Instruction]
    page: str


def make_instructions(scene: Scene, meshes: Sequence[Mesh], verdict: Verdict) -> Instructions:
    ignored = {part.name for part in benches(scene)}
    rows = [row for row, part in enumerate(scene.parts) if part.name not in ignored and not part.control]
    parts, up = [scene.parts[row] for row in rows], up_of(scene)
    bodies = bodies_of(parts, [meshes[row] for row in rows], [part.goal or part.pose for part in parts])
    work, artist = work_of(verdict.plan, bodies, scene.source), Illustrator(bodies, up)

    def instruction(alike: list[Fitting]) -> Instruction:
        first, own = alike[0], common_name([each.step.parts[0] for each in alike])
        return Instruction(
            parts=[name for each in alike for name in each.step.parts],
            name=first.item.name if first.item and own.startswith(first.item.name) else own,
            quantity=len(alike),
            item=first.item,
            tool=first.access.tool,
            holding=first.access.holding,
            builds=None if first.step.within is None else work.letters[first.step.within],
            fits=work.letters.get(first.index),
            directions=directions(alike, vector(up)),
            problems=problems(alike),
            pictures=artist.of_step(alike),
        )

    steps = [instruction(alike) for alike in counted(work.steps, "Drawing", "steps")]
    page = render_page(
        "export/instructions/page.html",
        title=scene_title(scene.source),
        written=time.strftime("%Y-%m-%d"),
        verdict=verdict,
        work=work,
        steps=steps,
        tools=reduce(
            or_, (Counter(filter(None, (step.tool, step.holding))) for step in steps), Counter[str]()
        ),
        whole=artist.of_parts(bodies, LARGE) if bodies else b"",
        start=artist.of_parts(work.start, SMALL, Ink.NEW) if work.start else b"",
        thumbnails=[artist.of_parts(item.pieces[0], TINY) for item in work.items],
    )
    return Instructions([body.name for body in work.start], work.items, steps, page)
