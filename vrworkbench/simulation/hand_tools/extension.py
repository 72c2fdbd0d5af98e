"""A tool is a part like any other, with mates to the fasteners that it fits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vrworkbench.cad import mesh_files
from vrworkbench.cad.fasteners.recognition import Fastener, recognise
from vrworkbench.cad.fasteners.tool_shapes import tool_mesh
from vrworkbench.cad.meshes import load_meshes
from vrworkbench.errors import InputError
from vrworkbench.geometry.surface import surface_of
from vrworkbench.protocol.commands import AddMate, AddPart, Command, Freeze, RemovePart
from vrworkbench.protocol.events import Notice
from vrworkbench.protocol.hand_tools import PutToolsAway, TakeTool
from vrworkbench.scene.fasteners import Drive
from vrworkbench.scene.hand_tools import TOOLS_FILE, Tool, tool_library, tools_for
from vrworkbench.scene.mesh_store import stored
from vrworkbench.scene.model import TOOL_PREFIX, Part
from vrworkbench.simulation.core.extension import Core, Extension
from vrworkbench.simulation.core.parts import LivePart
from vrworkbench.simulation.hand_tools.seats import seats, tool_mates
from vrworkbench.simulation.hand_tools.turning import Turning
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import Z, add_scaled, length, subtract

_MOST_EACH = 2  # one for each end of a nut and bolt
_COLOR = "#3f7fd0"
_LIGHT = 2500.0  # kg/m³: its handle is drawn solid


@dataclass(frozen=True)
class _Loan:
    """A tool from a save has no `person`, and anyone may put it away."""

    person: str | None = None
    fastener: str = ""
    tool: Tool | None = None


class HandTools(Extension):
    def __init__(self, core: Core) -> None:
        self._core = core
        self._loans = {part: _Loan() for part in core.parts.values() if part.part.is_hand_tool}
        self._offered = {part for part in self._loans if part.frozen}
        self._shapes: dict[object, Fastener | None] = {}
        self._turning = Turning(core, self._shape_of)

    def handle(self, command: Command) -> bool:
        if isinstance(command, TakeTool):
            self._take(command)
        elif isinstance(command, PutToolsAway):
            for part, loan in list(self._loans.items()):
                if loan.person in (command.person, None):
                    self._core.execute(RemovePart(part.name))
        return isinstance(command, TakeTool | PutToolsAway)

    def part_removed(self, part: LivePart) -> None:
        self._loans.pop(part, None)
        self._offered.discard(part)

    def before_step(self, step: int) -> None:
        for part in [part for part in self._loans if part in self._offered and part.tools]:
            self._offered.remove(part)
            self._core.execute(Freeze(part.name, False))
        if self._shapes or self._loans:
            self._turning.update(self._loans)

    @cached_property
    def _library(self) -> list[Tool]:
        return tool_library(self._core.scene.source)

    def _take(self, command: TakeTool) -> None:
        core, fastener = self._core, self._core.part(command.fastener)
        shape = None if fastener in self._loans else self._shape_of(fastener)
        drives = shape.drives if shape else ()
        if not drives:
            raise InputError(
                f'"{fastener.name}" is no screw or nut with a drive. Point at one, or hold one first.'
            )
        tools = list(dict.fromkeys(tool for drive in drives for tool in tools_for(drive, self._library)))
        if not tools:
            raise InputError(
                f'No tool fits the {drives[0].label} of "{fastener.name}". Add one to {TOOLS_FILE}.'
            )
        own = {part: loan for part, loan in self._loans.items() if loan.person == command.person}
        last = next((part for part, loan in own.items() if loan.fastener == fastener.name), None)
        if last and (before := own[last].tool) in tools:
            number = (tools.index(before) + 1) % len(tools)
        else:
            number = next((row for row, tool in enumerate(tools) if tool.name == command.tool), 0)
        tool = tools[number]
        name = f"{TOOL_PREFIX}{tool.name}" + (f" ({command.person})" if command.person else "")
        kept = [part for part in own if part is not last and part.name != name][1 - _MOST_EACH :]
        for part in list(self._loans):
            if part not in kept and (part in own or part.name == name):
                core.execute(RemovePart(part.name))
        drives = tuple(drive for drive in drives if drive.kind == tool.drive)
        pose, mesh = self._beside(fastener, tool, drives), stored(mesh_files.encode(tool_mesh(tool)))
        core.execute(AddPart(Part(name, mesh, pose=pose, density=_LIGHT, color=_COLOR, control=True)))
        core.execute(Freeze(name))
        for mate in tool_mates(name, tool, fastener.name, drives):
            core.execute(AddMate(mate))
        self._loans[core.parts[name]] = _Loan(command.person, fastener.name, tool)
        self._offered.add(core.parts[name])
        text = f"Take the {tool.name} to {fastener.name}. It is {number + 1} of {len(tools)} that fit."
        core.events.append(Notice(text, f"{command.person}/" if command.person else None))

    def _shape_of(self, part: LivePart) -> Fastener | None:
        if (key := part.given.shape_key) not in self._shapes:
            self._shapes[key] = recognise(surface_of(load_meshes([part.given], self._core.scene.source)[0]))
        return self._shapes[key]

    def _beside(self, fastener: LivePart, tool: Tool, drives: tuple[Drive, ...]) -> Pose:
        """In line with the drive and clear of every part; or, if the bench is in the way, over them all."""
        core, points = self._core, tool_mesh(tool).vertices
        parts = list(core.parts.values())
        boxes = np.array([_box(part) for part in parts]) / core.model.factor
        bench = np.array([part.part.is_furniture for part in parts])
        margin = max(tool.size, 0.005)

        def met(pose: Pose) -> Floats:
            placed = pose.apply_all(points)
            low, high = placed.min(axis=0) - margin, placed.max(axis=0) + margin
            return np.asarray(((boxes[:, 0] < high) & (boxes[:, 1] > low)).all(axis=1))

        found = []
        for drive in drives:
            pose = seat = core.model.outward(fastener.body.pose) @ seats(tool, drive)[0]
            stride = margin
            while (blocked := met(pose)).any() and not blocked[bench].any():
                pose, stride = (
                    Pose(add_scaled(pose.position, seat.turn(Z), stride), seat.rotation),
                    1.2 * stride,
                )
            found.append((bool(blocked.any()), length(subtract(pose.position, seat.position)), pose, seat))
        is_blocked, _, pose, seat = min(found, key=lambda each: each[:2])
        if is_blocked:
            pose, stride = seat, margin
            while met(pose).any():
                pose, stride = Pose(add_scaled(pose.position, Z, stride), seat.rotation), 1.2 * stride
        return pose


def _box(part: LivePart) -> Floats:
    corners = part.body.centre.apply_all(part.body.form.corners)
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def extension(core: Core) -> Extension:
    return HandTools(core)
