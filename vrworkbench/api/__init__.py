"""The public Python API: build a scene, drive hands, step and read events; and what other packages extend.

Import from here. These names keep working in later releases, and the modules behind them are private.
"""

from vrworkbench.animation.controllers import Controller, Situation
from vrworkbench.animation.rig import Rig
from vrworkbench.animation.skeleton import Posture
from vrworkbench.api.events import Event
from vrworkbench.api.session import Hand, Session
from vrworkbench.cad.readers.plugged import Loader, Solid
from vrworkbench.errors import InputError, WorkbenchError
from vrworkbench.scene.model import Mate, Part, Scene
from vrworkbench.scene.reading import read_scene
from vrworkbench.spatial.pose import Pose
from vrworkbench.tools.plugged import Tool, Use, Workspace
from vrworkbench.tracking.plugged import Device
from vrworkbench.tracking.reports import AxesReport, ButtonReport, PoseReport

__all__ = [
    "AxesReport",
    "ButtonReport",
    "Controller",
    "Device",
    "Event",
    "Hand",
    "InputError",
    "Loader",
    "Mate",
    "Part",
    "Pose",
    "PoseReport",
    "Posture",
    "Rig",
    "Scene",
    "Session",
    "Situation",
    "Solid",
    "Tool",
    "Use",
    "WorkbenchError",
    "Workspace",
    "read_scene",
]
