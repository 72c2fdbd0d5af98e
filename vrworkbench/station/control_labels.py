"""The words on the sliders, buttons, switches and dials that a scene places."""

import numpy as np
from msgspec.structs import replace

from vrworkbench.errors import InputError
from vrworkbench.protocol.events import PartAdded, PartRemoved, Rejoined
from vrworkbench.protocol.object_directory import Directory
from vrworkbench.protocol.objects import ObjectEvent, ObjectPlaced, VariableChanged
from vrworkbench.render.frame import Frame, Plaque
from vrworkbench.scene.objects import Value
from vrworkbench.spatial.pose import Pose
from vrworkbench.station.add_ons import AddOn, Moment
from vrworkbench.station.kit import Kit

_STRIP = 0.4  # of a base's depth, along its front edge


class ControlLabels(AddOn):
    """A control's variable `label` is written on its box "base", with its `value`."""

    def __init__(self, kit: Kit) -> None:
        self._kit = kit
        self._directory = Directory(kit.scene.objects)
        self._labels: dict[str, tuple[int, str]] | None = None  # by object: its base's id, and the words

    def update(self, moment: Moment) -> None:
        for event in moment.events:
            if isinstance(event, Rejoined):
                self._directory, self._labels = Directory(self._kit.scene.objects), None
            elif isinstance(event, ObjectEvent):
                self._directory.apply(event)
            changed = event.object if isinstance(event, VariableChanged) else None
            changed = event.object.name if isinstance(event, ObjectPlaced) else changed
            if isinstance(event, PartAdded | PartRemoved) or changed in (self._labels or ()):
                self._labels = None

    def dress(self, frame: Frame) -> Frame:
        proxies = self._kit.proxies
        if self._labels is None:
            self._labels = self._found()
        plaques = []
        for id, words in self._labels.values():
            if words and proxies.present[id]:
                low, high = proxies.scenery.meshes[id].bounds()
                width, depth, _ = np.subtract(high, low).tolist()
                pose = proxies.pose(id) @ Pose((0.0, float(low[1]) + depth * _STRIP / 2, float(high[2])))
                plaques.append(Plaque(words, pose, 0.68 * _STRIP * depth, width=0.94 * width))
        return replace(frame, plaques=(*frame.plaques, *plaques)) if plaques else frame

    def _found(self) -> dict[str, tuple[int, str]]:
        proxies, labels = self._kit.proxies, {}
        for id in proxies.spared:
            name, _, own = proxies.scenery.parts[id].name.partition("/")
            if own == "base" and proxies.present[id]:
                try:
                    labels[name] = (id, _words(self._directory.variables(name)))
                except InputError:
                    labels[name] = (id, "")  # its object is yet to be told of
        return labels


def _words(variables: dict[str, Value]) -> str:
    label, value = "".join(filter(str.isprintable, str(variables.get("label", "")))), variables.get("value")
    if value is None or isinstance(value, bool):
        return label
    as_share = variables.get("sets") == "see-through" and not isinstance(value, str)
    return (
        f"{label}  {value:.0%}"
        if as_share
        else f"{label}  {value if isinstance(value, str) else f'{value:g}'}"
    )
