"""What a recording holds: a channel of MessagePack for each topic. A sequence number is a step."""

from typing import Literal, get_args

import msgspec

from vrworkbench.protocol.events import Event
from vrworkbench.scene.model import Scene
from vrworkbench.scene.state import SceneState

FORMAT = 2  # 1 has fewer kinds of command and event, and reads as it is
PROFILE = "vrworkbench"  # also the name of the metadata record that has the format number
SNAPSHOT_STEPS = 16
HASH_STEPS = 1000

# meshes: a mesh's bytes, not MessagePack. commands: those carried out as that step began. events, snapshots,
# people and hashes: as they were once that many steps were done. A scene at rest has no snapshots.
Topic = Literal["meshes", "opening", "commands", "events", "snapshots", "people", "hashes"]
TOPICS: tuple[Topic, ...] = get_args(Topic)


class Opening(msgspec.Struct, frozen=True):
    """What the simulation was made from, with meshes by digest. `events` lead from `scene` to `state`."""

    scene: Scene
    state: SceneState | None
    events: list[Event]
