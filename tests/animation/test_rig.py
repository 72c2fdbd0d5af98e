import shutil
import subprocess

import numpy as np
import pytest
from support.characters import BACK_TO_FRONT, GLTF_AXES, SCHEMES, Z_UP, Stick, mannequin, rig_of, skin_of

from vrworkbench.animation.animator import Animator
from vrworkbench.animation.controllers import Situation
from vrworkbench.animation.keyframes import Cue
from vrworkbench.scene.avatars import Playing

PARTS = {
    "upper_arm": "upper",
    "forearm": "fore",
    "hand": "hand",
    "thigh": "thigh",
    "shin": "shin",
    "foot": "foot",
}
WALKING = [Cue(Playing("walk", gait=True), 0, 1)]


def assert_found(stick, rig):
    found = {role: rig.skeleton.names[joint] for role, joint in rig.roles.items()}
    for side in ("left", "right"):
        assert {part: found.get(f"{side}_{role}") for role, part in PARTS.items()} == {
            part: stick.names[part, side] for part in PARTS.values()
        }
    rest = rig.posture()
    points = skin_of(rig, rest)
    assert (points[:, 2].min(), points[:, 2].max()) == pytest.approx((0, 1.75), abs=1e-4)
    assert rest.position(rig.joint(stick.names["toe", "right"])) == pytest.approx(
        (0.097, 0.146, 0.02), abs=0.002
    )


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(
    "build",
    [{}, {"droop": 0.8, "fingers": 5}, {"droop": 1.45, "twists": True}, {"twists": True, "fingers": 1}],
    ids=str,
)
def test_limbs_are_found_under_any_names_in_any_rest_pose(tmp_path, scheme, build):
    stick = Stick(scheme, **build)
    assert_found(stick, rig_of(stick.write(tmp_path / "a.glb")))


@pytest.mark.parametrize("scheme", ["mixamo", "numbered"])
@pytest.mark.parametrize("axes", [GLTF_AXES, BACK_TO_FRONT, Z_UP], ids=["glTF", "back to front", "z up"])
@pytest.mark.parametrize(("unit", "root"), [(0.01, 0.01), (0.01, 1), (0.0254, 100)])
def test_any_unit_and_axes_stand_upright_and_face_forward(tmp_path, scheme, axes, unit, root):
    stick = Stick(scheme, axes, unit, droop=0.8, root=root)
    assert_found(stick, rig_of(stick.write(tmp_path / "a.glb")))


def test_clips_are_found_by_the_names_that_exporters_give_them(tmp_path):
    stick = Stick()
    for name in ("Armature|Walk_Backwards", "Armature|Walking", "SPRINT", "Breathing Idle", "Wave.001"):
        stick.walk(name)
    rig = rig_of(stick.write(tmp_path / "a.glb"))
    names = {gait: each.clip.name for gait, each in rig.gaits.items()}
    assert names == {"idle": "Breathing Idle", "walk": "Armature|Walking", "run": "SPRINT"}
    assert (rig.clip("wave").name, rig.clip("dance")) == ("Wave.001", None)


def test_a_lone_clip_is_the_walk_only_if_the_feet_take_turns(tmp_path):
    kicking = Stick()
    kicking.animate("mixamo.com", kicking.swing("thigh", "left", (0, 60, 0)))
    assert not rig_of(kicking.write(tmp_path / "a.glb")).gaits
    walker = rig_of(Stick().walk("mixamo.com").write(tmp_path / "b.glb"), 1.8)
    assert walker.gaits["walk"].stride == pytest.approx(4 * 0.85 * np.radians(20), rel=0.1)


def test_a_settings_file_outranks_what_is_worked_out(tmp_path):
    stick = Stick("numbered", twists=True).walk("a").walk("b")
    stick.write(tmp_path / "a.glb")
    arm = [stick.names[part, "right"] for part in ("twist1", "fore", "twist2")]
    (tmp_path / "a.toml").write_text(f'model = "a.glb"\n[clips]\nwalk = "b"\n[joints]\nright_arm = {arm}\n')
    rig = rig_of(tmp_path / "a.toml")
    assert rig.gaits["walk"].clip.name == "b"
    assert rig.skeleton.names[rig.roles["right_hand"]] == arm[2]


@pytest.fixture
def converted(assimp_models, tmp_path):
    def convert(name):
        if not shutil.which("assimp"):
            pytest.skip("Debian's assimp-utils is not installed")
        command = ["assimp", "export", assimp_models / name, tmp_path / "a.glb", "-fglb2", "-tri"]
        subprocess.run(command, check=True, capture_output=True, timeout=120)
        return rig_of(tmp_path / "a.glb")

    return convert


def test_a_real_human_rig_walks_and_reaches(converted):
    rig = converted("X/BCN_Epileptic.X")
    names = [rig.skeleton.names[rig.roles[f"left_{role}"]] for role in PARTS]
    assert names == [f"B_{part}_Left" for part in ("UpperArm", "ForeArm", "Hand", "Hip", "Knee", "Ankle")]
    posture = Animator(rig, mannequin()).pose(WALKING, 0, Situation(0, hands={"right": (0.2, 0.4, 1.3)}))
    assert (
        posture.position(rig.roles["left_foot"])[1]
        > 0.2
        > -0.2
        > posture.position(rig.roles["right_foot"])[1]
    )
    wrist = np.array(posture.position(rig.roles["right_hand"]))
    assert np.linalg.norm(wrist - (0.2, 0.4, 1.3)) == pytest.approx(0.035 * 1.75, abs=0.002)


def test_a_real_animal_keeps_to_its_own_clips(converted):
    rig = converted("X/Testwuson.X")
    assert not rig.is_humanoid and [gait.clip.name for gait in rig.gaits.values()] == [
        "Wuson_Walk",
        "Wuson_Run",
    ]
    animator = Animator(rig, mannequin())
    first, later = (skin_of(rig, animator.pose(WALKING, each, Situation(0))) for each in (0, 0.4))
    assert 0.1 < np.abs(first - later).max() < 0.8
    assert rig.posture().position(rig.joint("Mouth"))[1] > 0.4


def test_the_simplest_skin_bends(assimp_models):
    rig = rig_of(assimp_models / "glTF2/simple_skin/simple_skin.gltf")
    bent = skin_of(rig, rig.posture(rig.clips["clip 1"].sample(1, rig.skeleton.rest)))
    assert np.abs(bent - skin_of(rig, rig.posture())).max(axis=1)[[0, -1]] == pytest.approx(
        (0, 1.31), abs=0.01
    )
