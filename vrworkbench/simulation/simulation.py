"""The simulation as a plain object: commands go in, events come out, and nothing depends on the clock."""

import hashlib
import struct
from collections.abc import Iterable
from typing import Self

from msgspec.structs import replace

from vrworkbench.cad.meshes import load_meshes
from vrworkbench.cad.overlaps.survey import Survey
from vrworkbench.cad.part_faces import check_declared
from vrworkbench.cad.shapes import load_shapes
from vrworkbench.errors import InputError, WorkbenchError, unknown
from vrworkbench.geometry.mesh import Shape
from vrworkbench.physics.body import Body
from vrworkbench.physics.world import World
from vrworkbench.protocol import commands as ask
from vrworkbench.protocol import events as tell
from vrworkbench.protocol.checks import checked
from vrworkbench.protocol.commands import Command
from vrworkbench.protocol.events import Event
from vrworkbench.protocol.snapshot import STEP_SECONDS, Snapshot
from vrworkbench.scene.model import Mate, Part, Scene
from vrworkbench.scene.state import SceneState
from vrworkbench.simulation.aids.extension import AidSystem
from vrworkbench.simulation.avatars import extension as avatars
from vrworkbench.simulation.core.extension import Core, Extension
from vrworkbench.simulation.core.grips import Grips
from vrworkbench.simulation.core.history import History, refuse_if_held
from vrworkbench.simulation.core.islands import WATCH_STEPS, Islands
from vrworkbench.simulation.core.mating import Mating
from vrworkbench.simulation.core.overlaps import Overlaps
from vrworkbench.simulation.core.parts import LivePart
from vrworkbench.simulation.core.placing import Placing, fit_states, state_of
from vrworkbench.simulation.core.scale_model import ScaleModel
from vrworkbench.simulation.core.springs import SpringTool
from vrworkbench.simulation.findings import extension as findings
from vrworkbench.simulation.guide import extension as guide
from vrworkbench.simulation.hand_tools import extension as hand_tools
from vrworkbench.simulation.mechanisms import extension as mechanisms
from vrworkbench.simulation.menu import extension as menu
from vrworkbench.simulation.objects import extension as objects
from vrworkbench.simulation.view import control_bindings
from vrworkbench.simulation.view import extension as view
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import length

# A part that is let go keeps no more speed than this, so that a slip does not throw it out of the scene.
_RELEASE_SPEED = 0.4
_DROPPED_STEPS = 40


class Simulation:
    def __init__(self, scene: Scene, state: SceneState | None = None) -> None:
        """With a `state`, carries on from that; `scene` is then what a newcomer is taken to know already."""
        self._opening = scene
        self.scene = scene = state.scene if state else scene
        meshes = load_meshes(scene.parts, scene.source)
        shapes = load_shapes(scene.parts, meshes)
        self._model = ScaleModel(scene)
        self._mates: dict[str, Mate] = {}
        scene = self._model.scene
        self.steps = state.step if state else 0
        self._events: list[Event] = []
        self._world = World(
            scene.gravity, STEP_SECONDS, max(scene.hand_strength / Scene().hand_strength, 1.0)
        )
        self._parts: dict[str, LivePart] = {}
        self._part_of: dict[Body, LivePart] = {}
        self._shapes: dict[object, Shape] = {}
        self._next_id = state.next_id if state else len(scene.parts)
        self._grips = Grips(self._world.contacts, self._part_of)
        self._tools = self._grips.tools
        self._overlaps = Overlaps(self._world.contacts, self._part_of, scene)
        self._islands = Islands(self._world, scene, self._part_of, self._overlaps, self._events)
        self._mating = Mating(
            self._parts,
            self._islands,
            self._overlaps,
            scene.placement.scale,
            self._events,
        )
        self._placing = Placing(
            scene, self._parts, self._world, self._islands, self._mating, self._overlaps, self._events
        )
        self._history = History(self._parts, self._placing, self._model, state.histories if state else ())
        self._aiding = AidSystem(
            scene, self._model.factor, self._world, self._islands, self._part_of, self._events
        )
        for index, (part, shape) in enumerate(zip(scene.parts, shapes, strict=True)):
            self._add_part(state.parts[index].id if state else index, part, shape)
            self._aiding.faces.prepare(self._parts[part.name], meshes[index], scene.aid)
        self._overlaps.take(
            Survey(self.scene, meshes, skip_heap=True), list(self._parts.values()), meshes, self._model
        )
        for mate in scene.mates:
            self._add_mate(mate)
        self._mating.engage_own(self._parts.values(), self.steps)
        if scene.jig:
            self._world.settle()
            for live in self._parts.values():
                in_place = any(fit.seated for fit in live.fits) or live.part.goal is None
                live.stays = in_place and (bool(live.fits) or self._overlaps.touches_work(live))
                live.stays_at_home = live.stays
        if state:
            parts = [replace(part, pose=self._model.inward(part.pose)) for part in state.parts]
            self._placing.put(parts, state.fits, self.steps, make_room=False)
        self._islands.rebuild(self.steps)
        self._extensions: list[Extension] = []
        core = self._core()
        for module in (
            objects,
            avatars,
            view,
            findings,
            guide,
            hand_tools,
            mechanisms,
            control_bindings,
            menu,
        ):
            self._extensions.append(module.extension(core))
        self._preparing = self._world.contacts.pairs.prepare()
        self._events.clear()

    def _core(self) -> Core:
        return Core(
            scene=self.scene,
            opening=self._opening,
            model=self._model,
            world=self._world,
            islands=self._islands,
            mating=self._mating,
            overlaps=self._overlaps,
            placing=self._placing,
            parts=self._parts,
            part_of=self._part_of,
            tools=self._tools,
            events=self._events,
            part=self._part,
            execute=lambda command: self._execute(self._model.command(checked(command))),
            steps=lambda: self.steps,
            hands=lambda: self._grips.hands,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._world.close()

    def step(self, commands: Iterable[Command] = ()) -> list[Event]:
        """Carry out the commands, then advance by one step. A command that is refused gives a `Notice`."""
        for command in commands:
            try:
                self._execute(self._model.command(checked(command)))
            except WorkbenchError as error:
                hand = command.hand if isinstance(command, ask.HandCommand) else None
                if person := getattr(command, "person", ""):
                    hand = f"{person}/"
                self._events.append(tell.Notice(str(error), hand))
        step, islands = self.steps, self._islands
        for extension in self._extensions:
            extension.before_step(step)
        if self._mating.mates:
            self._mating.update(list(dict.fromkeys(tool.part for tool in self._tools.values())), step)
        if self._mating.changed:
            self._mating.changed = False
            for extension in self._extensions:
                extension.fits_changed(step)
        if step % WATCH_STEPS == 1:
            islands.rebuild(step)
            islands.watch(step)
        if step % _DROPPED_STEPS == 2:
            self._placing.return_dropped(step)
        islands.rebuild(step)
        if self._aiding.aid != "none":
            self._aiding.update(step)
            self._follow_aid()
        for extension in self._extensions:
            extension.apply_forces(step)
        self._world.step(step * STEP_SECONDS)
        for extension in self._extensions:
            extension.after_step(step)
        self.steps += 1
        events = self._model.events(self._events)
        self._events.clear()
        return events

    @property
    def busy(self) -> bool:
        """Whether anything is moving or held."""
        return bool(self._islands.awake or self._tools) or any(each.busy for each in self._extensions)

    def prepare(self) -> None:
        """Use spare time on something that a later step would wait for. It changes no result."""
        next(self._preparing, None)

    def pose(self, name: str) -> Pose:
        return self._model.outward(self._part(name).body.pose)

    def snapshot(self) -> Snapshot:
        awake = self._islands.of
        values = [value for part in awake for value in part.body.pose.row()]
        now, strength = self.steps * STEP_SECONDS, self.scene.hand_strength
        snapshot = Snapshot(
            self.steps,
            struct.pack(f"<{len(awake)}i", *(part.id for part in awake)),
            struct.pack(f"<{len(values)}d", *values),
            tuple(tool.grip(now, strength) for tool in self._tools.values()),
        )
        return self._model.snapshot(snapshot)

    def catch_up(self) -> list[Event]:
        """The events that take a newcomer from the scene file to the present."""
        first_added, present = len(self._opening.parts), {part.id: part for part in self._parts.values()}
        events: list[Event] = [
            tell.PartRemoved(number) for number in range(first_added) if number not in present
        ]
        events += [
            tell.PartAdded(number, part.given) for number, part in present.items() if number >= first_added
        ]
        events += [tell.PartRested(number, self.steps, part.body.pose) for number, part in present.items()]
        events += [tell.PartFrozen(number, True) for number, part in present.items() if part.frozen]
        events += [
            tell.MateChanged(
                fit.mate.name, (fit.first.id, fit.second.id), "seated" if fit.seated else "engaged"
            )
            for fit in self._mating.fits
        ]
        events += [tell.Grabbed(hand, tool.part.id) for hand, tool in self._tools.items()]
        if self._aiding.aid != "none" or self._opening.aid != "none":
            events += [tell.AidChanged(self._aiding.aid), *self._aiding.catch_up()]
        events += [event for extension in self._extensions for event in extension.catch_up()]
        return self._model.events([*events, tell.Ready(self.steps)])

    def state(self) -> SceneState:
        parts = self._parts.values()
        mates = tuple(self._mates[name] for name in self._mating.mates)
        scene = replace(
            self.scene,
            parts=tuple(part.given for part in parts),
            mates=mates,
            accepted=tuple(self._overlaps.accepted),
            aid=self._aiding.aid,
            attraction_distance=self._aiding.distance,
        )
        for extension in self._extensions:
            scene = extension.save_state(scene)
        states = tuple(replace(state_of(part), pose=self.pose(part.name)) for part in parts)
        return SceneState(scene, states, fit_states(parts), self._next_id, self.steps, self._history.state())

    def state_hash(self) -> str:
        """Equal for two runs of one build on the same scene and commands."""
        digest = hashlib.sha256()
        for part in self._parts.values():
            body = part.body
            digest.update(struct.pack("<i13d", part.id, *body.centre.row(), *body.velocity, *body.spin))
        digest.update(repr([(fit.mate.name, fit.stage.name) for fit in self._mating.fits]).encode())
        for extension in self._extensions:
            digest.update(extension.digest())
        return digest.hexdigest()

    def _execute(self, command: Command) -> None:
        now = self.steps * STEP_SECONDS
        match command:
            case ask.MoveHand():
                self._grips.hand(command.hand, command.pose).move(now, command.pose, command.glide)
            case ask.Grab():
                self._grab(command, now)
            case ask.Release():
                self._release(command.hand, command.gentle)
            case ask.Relax() if command.hand in self._tools:
                self._tools[command.hand].relax(now)
                self._islands.change(self._tools[command.hand].part)
            case ask.Freeze():
                self._freeze(self._part(command.part), command.frozen)
            case ask.FreezeHeld() if command.hand in self._tools:
                self._freeze(self._tools[command.hand].part, command.frozen)
            case ask.AddPart(part=part):
                if part.name in self._parts:
                    raise InputError(f'part "{part.name}": duplicate name. Choose another.')
                if part.attracted or part.attracting:
                    check_declared(part, load_meshes([part], "added")[0], "added")
                self._add_part(self._next_id, part)
                self._events.append(tell.PartAdded(self._next_id, part))
                self._next_id += 1
            case ask.RemovePart():
                self._remove_part(self._part(command.part))
            case ask.AddMate(mate=mate):
                if mate.name in self._mating.mates:
                    raise InputError(f'mate "{mate.name}": duplicate name. Choose another.')
                for name in mate.parts:
                    self._part(name)
                self._add_mate(mate)
                self._mating.engage_own([self._parts[mate.parts[1]]], self.steps)
            case ask.RemoveMate():
                if command.mate not in self._mating.mates:
                    raise InputError(unknown("mate", command.mate, self._mating.mates))
                self._mating.remove(self._mating.mates[command.mate])
            case ask.Undo():
                self._history.undo(command.person, self.steps)
            case ask.Redo():
                self._history.redo(command.person, self.steps)
            case ask.SendHome():
                parts = [live for live in [self._part(command.part)] if not live.part.fixed]
                refuse_if_held(parts, "send it home")
                self._placing.send_home(parts, self.steps)
            case ask.SetAid():
                self._aiding.switch(command.aid, command.distance)
                self._follow_aid()
            case _:
                any(extension.handle(command) for extension in self._extensions)
        if isinstance(command, ask.Undo | ask.Redo | ask.SendHome | ask.RemovePart):
            self._aiding.parts_jumped()

    def _follow_aid(self) -> None:
        for hold in self._islands.holds:
            hold.follow_aid()

    def _part(self, name: str) -> LivePart:
        if name not in self._parts:
            raise InputError(unknown("part", name, self._parts))
        return self._parts[name]

    def _add_part(self, number: int, given: Part, shape: Shape | None = None) -> None:
        if given.shape_key not in self._shapes:
            self._shapes[given.shape_key] = self._model.shape(
                shape or load_shapes([given], load_meshes([given], "added"))[0]
            )
        part, shape = self._model.part(given), self._shapes[given.shape_key]
        body = self._world.add(shape, part.mass or shape.volume * part.density, part.friction, part.pose)
        live = self._parts[part.name] = self._part_of[body] = LivePart(number, given, part, body)
        self._islands.admit(live)
        self._placing.parts_changed()

    def _add_mate(self, mate: Mate) -> None:
        self._mates[mate.name] = mate
        self._mating.add(self._model.mate(mate))

    def _remove_part(self, part: LivePart) -> None:
        for extension in self._extensions:
            extension.part_removed(part)
        for tool in list(part.tools):
            self._release(tool.name, gentle=True)
        self._mating.remove_part(part)
        self._overlaps.forget(part)
        self._islands.remove(part)
        del self._parts[part.name], self._part_of[part.body]
        if all(other.part.shape_key != part.part.shape_key for other in self._parts.values()):
            del self._shapes[part.part.shape_key]
        self._aiding.faces.forget(part, self._parts.values())
        self._events.append(tell.PartRemoved(part.id))

    def _grab(self, grab: ask.Grab, now: float) -> None:
        self._release(grab.hand, gentle=False)
        hand = self._grips.hand(grab.hand, grab.pose)
        hand.move(now, grab.pose, 0.0)
        if any(extension.grab(grab, hand) for extension in self._extensions):
            return
        if grab.part is None:
            self._islands.rebuild(self.steps)
        part = self._grips.nearest(grab) if grab.part is None else self._part(grab.part)
        if part.part.fixed:
            raise InputError(f'hand "{grab.hand}": part "{part.name}" is fixed, so it cannot be moved.')
        tool = self._tools[grab.hand] = SpringTool(
            grab, hand, part, self._model.scene.placement.scale, self.steps
        )
        self._history.grabbed(grab.hand, part)
        part.tools.append(tool)
        self._mating.free_from_jig(part)
        self._mating.hands_changed()
        self._islands.change(part)
        self._events.append(tell.Grabbed(grab.hand, part.id))

    def _release(self, hand: str, gentle: bool) -> None:
        for extension in self._extensions:
            extension.release(hand)
        tool = self._tools.pop(hand, None)
        if tool is None:
            return
        tool.part.tools.remove(tool)
        self._history.released(hand)
        island = self._islands.of.get(tool.part)
        if island and not any(part.tools for part in island.parts):
            speed = max(motion.speed for motion in island.mechanism.motions)
            if self._aiding.let_go(tool.part) or gentle or length(self.scene.gravity) < 0.01:
                island.mechanism.slow(0.0)
            elif speed > _RELEASE_SPEED and not island.mechanism.grounded:
                island.mechanism.slow(_RELEASE_SPEED / speed)
        self._islands.change(tool.part)
        self._events.append(tell.Released(hand, tool.part.id))

    def _freeze(self, part: LivePart, frozen: bool) -> None:
        if part.part.fixed:
            raise InputError(
                f'part "{part.name}" is fixed in the scene file, so it cannot be frozen or freed.'
            )
        if part.frozen != frozen:
            part.frozen = frozen
            self._islands.change(part, *(fit.other(part) for fit in part.fits))
            self._events.append(tell.PartFrozen(part.id, frozen))
