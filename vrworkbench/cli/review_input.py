"""What the commands that review a scene have in common."""

from contextlib import suppress

from msgspec.structs import replace

from vrworkbench.errors import WorkbenchError, warn
from vrworkbench.scene.controls import without_controls
from vrworkbench.scene.model import Scene
from vrworkbench.scene.saving import is_save, read_save
from vrworkbench.server.autosave import sessions_of
from vrworkbench.server.opening import Opened, open_scene


def open_reviewed(name: str, resume: bool) -> Opened:
    """Warns of findings that were pinned in the last session, and are not in what was opened."""
    opened = open_scene(name, resume=resume)
    if (
        not (resume or is_save(name))
        and opened.origin
        and (sessions := sessions_of(opened.scene, opened.origin))
    ):
        with suppress(WorkbenchError):
            if count := len(read_save(sessions[0].path).scene.findings.pinned):
                warn(
                    f"{name}: this is the scene as it starts. Its last session ended with {count} "
                    f"finding{'s' * (count > 1)}. For that, add --resume."
                )
    return opened


def open_assembled(name: str, as_left: bool = False) -> Scene:
    """In a save, a part with no goal belongs where it began. Or `as_left`, if there is no jig to say so."""
    opened = open_scene(name)
    if not as_left or opened.scene.jig:
        return without_controls(opened.scene)
    pairs = zip(opened.scene.parts, opened.as_left().parts, strict=True)
    parts = tuple(replace(left, goal=part.goal) for part, left in pairs)
    return without_controls(replace(opened.scene, parts=parts))
