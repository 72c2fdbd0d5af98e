import logging
import math

import numpy as np
import pytest
from support.characters import Stick, mannequin, rig_of

from vrworkbench import plugins
from vrworkbench.animation.animator import Animator
from vrworkbench.animation.controllers import Situation, switchable
from vrworkbench.animation.keyframes import Cue
from vrworkbench.geometry.figure import limb_poses
from vrworkbench.scene.avatars import Playing
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_rotation_vector

WALKING = [Cue(Playing("walk", gait=True), 0, 1)]
GOAL = (0.25, 0.4, 1.3)
ADDED = """
import math

class Nod:
    def __init__(self, rig):
        self.head = rig.joint("head")

    def pose(self, posture, situation):
        posture.turn(self.head, (math.sin(situation.seconds / 2), 0, 0, math.cos(situation.seconds / 2)))

class Broken(Nod):
    def pose(self, posture, situation):
        posture.move((math.nan, 0, 0))
"""


def palm(rig, posture):
    elbow, wrist = (np.array(posture.position(rig.roles[role])) for role in ("right_forearm", "right_hand"))
    return wrist + (wrist - elbow) / np.linalg.norm(wrist - elbow) * 0.035 * rig.height


@pytest.mark.parametrize(
    "stick", [None, {"unit": 0.01, "root": 0.01}, {"twists": True, "droop": 0.7}], ids=str
)
def test_the_hand_keeps_to_its_goal_while_the_rest_walks_on(tmp_path, stick):
    rig = mannequin() if stick is None else rig_of(Stick(**stick).write(tmp_path / "a.glb"))
    reaching, plain = Animator(rig, mannequin()), Animator(rig, mannequin())
    for walked in np.linspace(0, 1.3, 9):
        posture = reaching.pose(WALKING, walked, Situation(walked, hands={"right": GOAL}))
        assert palm(rig, posture) == pytest.approx(GOAL, abs=0.001)
        usual = plain.pose(WALKING, walked, Situation(walked))
        for role in ("left_hand", "left_foot", "right_foot"):
            assert posture.position(rig.roles[role]) == pytest.approx(usual.position(rig.roles[role]))


def test_an_arm_is_given_back_to_the_clips_smoothly():
    rig = mannequin()
    animator = Animator(rig)
    hands = [
        palm(rig, animator.pose(WALKING, 0, Situation(step / 100, hands={"right": GOAL} if step < 3 else {})))
        for step in range(50)
    ]
    assert np.linalg.norm(np.diff(hands, axis=0), axis=1).max() < 0.05
    assert hands[-1] == pytest.approx(palm(rig, Animator(rig).pose(WALKING, 0, Situation(0))))


def test_a_character_is_laid_over_a_ragdolls_limbs(tmp_path):
    lying = Pose((0, 0, 0.12), from_rotation_vector((math.pi / 2, 0, 0)))
    limbs = limb_poses(lying, 1.75, {"right_upper_arm": math.pi / 2})
    for rig in (mannequin(), rig_of(Stick().write(tmp_path / "a.glb"))):
        posture = Animator(rig).pose(WALKING, 0, Situation(0, limbs=limbs))
        assert posture.position(rig.roles["head"]) == pytest.approx((0, -1.53, 0.12), abs=0.04)
        assert posture.position(rig.roles["left_foot"]) == pytest.approx((-0.096, -0.08, 0.12), abs=0.03)
        assert posture.position(rig.roles["right_hand"])[2] == pytest.approx(0.68, abs=0.04)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (tmp_path / "nodding.py").write_text(ADDED)
    (tmp_path / "nodding-1.dist-info").mkdir()
    (tmp_path / "nodding-1.dist-info/METADATA").write_text(
        "Metadata-Version: 2.1\nName: nodding\nVersion: 1\n"
    )
    entries = "[vrworkbench.controllers]\ntest-nod = nodding:Nod\ntest-broken = nodding:Broken\n"
    (tmp_path / "nodding-1.dist-info/entry_points.txt").write_text(entries)
    monkeypatch.syspath_prepend(tmp_path)
    plugins._entries.cache_clear()
    yield
    plugins._entries.cache_clear()


def test_another_package_adds_a_controller_and_a_faulty_one_is_left_out(installed, caplog):
    rig = mannequin()
    animator, names = Animator(rig), ["test-broken", "test-nod", "missing"]
    with caplog.at_level(logging.WARNING, "vrworkbench"):
        postures = [animator.pose([], 0, Situation(0.4), names) for _ in range(3)]
    assert rig.rotation(postures[-1], "head") == pytest.approx(from_rotation_vector((0.4, 0, 0)))
    assert {"ragdoll", "balance", "test-nod"} <= set(switchable())
    broken, missing = caplog.messages
    assert "not finite" in broken and 'unknown animation controller "missing"' in missing
