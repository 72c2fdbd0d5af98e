import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation, Slerp
from support.characters import Stick, mannequin, rig_of, skin_of
from vrworkbench.library.scenes.characters import mannequin as script

from vrworkbench.animation.clips import blend
from vrworkbench.animation.keyframes import Cue, cues, keyed_posture
from vrworkbench.scene.avatars import Playing

TIMES = np.array([0.0, 0.25, 1.0, 1.5])
MOMENTS = np.linspace(0.001, 1.499, 23)
RANDOM = np.random.default_rng(1)
TURNS = Rotation.random(4, rng=RANDOM)
MOVES, TANGENTS = RANDOM.normal(size=(2, 4, 3))
IDLE, WALK = Playing("idle", gait=True), Playing("walk", gait=True)


def sampled(tmp_path, *channels, moments=MOMENTS):
    """By moment, the local pose of the spine."""
    rig = rig_of(Stick().animate("test", *channels).write(tmp_path / "a.glb"))
    joint = rig.joint("mixamorig:Spine")
    return np.array([rig.clips["test"].sample(each, rig.skeleton.rest)[joint] for each in moments])


def degrees_between(rows, rotations):
    return np.degrees((Rotation.from_quat(rows) * rotations.inv()).magnitude()).max()


def test_linear_rotations_go_the_short_way_at_an_even_rate_whatever_their_signs(tmp_path):
    poses = sampled(tmp_path, (1, "rotation", TIMES, TURNS.as_quat() * [[1], [-1], [-1], [1]], "LINEAR"))
    assert degrees_between(poses[:, 1], Slerp(TIMES, TURNS)(MOMENTS)) < 1e-3


def test_rotations_stored_as_normalised_integers_read_alike(tmp_path):
    poses = sampled(
        tmp_path, (1, "rotation", TIMES, (TURNS.as_quat() * 32767).round().astype("i2"), "LINEAR")
    )
    assert degrees_between(poses[:, 1], Slerp(TIMES, TURNS)(MOMENTS)) < 0.01


def test_channels_of_one_clip_each_keep_their_own_times_and_interpolation(tmp_path):
    keys = np.stack((TANGENTS, MOVES, TANGENTS), axis=1).reshape(-1, 3)
    poses = sampled(
        tmp_path,
        (1, "translation", TIMES, keys, "CUBICSPLINE"),
        (1, "rotation", TIMES, TURNS.as_quat(), "STEP"),
        (1, "scale", (0.5, 1.0), ((1, 1, 1), (3, 2, 1)), "LINEAR"),
    )
    assert poses[:, 0, :3] == pytest.approx(CubicHermiteSpline(TIMES, MOVES, TANGENTS)(MOMENTS), abs=1e-5)
    assert degrees_between(poses[:, 1], TURNS[np.searchsorted(TIMES, MOMENTS) - 1]) < 1e-3
    assert poses[:, 2, 0] == pytest.approx(np.interp(MOMENTS, (0.5, 1), (1, 3)))


def test_a_cubic_rotation_is_the_normalised_spline_of_its_components(tmp_path):
    slopes = np.random.default_rng(2).normal(size=(4, 4))
    keys = np.stack((slopes, TURNS.as_quat(), slopes), axis=1).reshape(-1, 4)
    poses = sampled(tmp_path, (1, "rotation", TIMES, keys, "CUBICSPLINE"))
    expected = Rotation.from_quat(CubicHermiteSpline(TIMES, TURNS.as_quat(), slopes)(MOMENTS))
    assert degrees_between(poses[:, 1], expected) < 1e-2
    assert np.linalg.norm(poses[:, 1], axis=1) == pytest.approx(1)


def test_a_clip_that_starts_late_or_has_one_key_or_repeats_a_time(tmp_path):
    poses = sampled(
        tmp_path,
        (1, "translation", (10, 11, 11, 12), ((0, 0, 0), (1, 0, 0), (5, 0, 0), (7, 0, 0)), "LINEAR"),
        (1, "scale", (10.5,), ((2, 2, 2),), "LINEAR"),
        moments=(0, 0.5, 1.5, 2),
    )
    assert poses[:, 0, 0] == pytest.approx((0, 0.5, 6, 7))
    assert poses[:, 2, 0] == pytest.approx(2)


def test_blending_halfway_turns_halfway():
    rest = mannequin().skeleton.rest
    one, other = rest.copy(), rest.copy()
    one[3, 1], other[3, 1] = TURNS[0].as_quat(), -TURNS[1].as_quat()
    assert degrees_between(blend([one, other], [2, 2])[3, 1], Slerp((0, 1), TURNS[:2])(0.5)) < 1e-6


def test_the_skin_follows_a_joint_about_its_place(tmp_path):
    stick = Stick(unit=0.01, root=0.01)
    rig = rig_of(stick.animate("kick", stick.swing("thigh", "right", (0, 90))).write(tmp_path / "a.glb"), 1.8)
    posture = rig.posture(rig.clips["kick"].sample(1, rig.skeleton.rest))
    ankle = skin_of(rig, posture)[stick.joints[:, 0] == stick.node("foot", "right")].mean(axis=0)
    assert ankle == pytest.approx((0.1, 0.85, 0.94), abs=1e-4)


def test_a_change_of_gait_fades_with_no_jump():
    rig, walk = mannequin(), Playing("walk", 1000, gait=True)
    feet = [
        keyed_posture(rig, cues([walk], [(Playing("idle", 0, gait=True), 1000)], step), 0).position(
            rig.roles["left_foot"]
        )
        for step in range(990, 1300, 10)
    ]
    assert feet[0][1] == pytest.approx(0, abs=0.02) and feet[-1][1] > 0.3
    assert np.linalg.norm(np.diff(feet, axis=0), axis=1).max() < 0.03


def test_a_clip_for_one_arm_lies_over_the_walk_and_ends_by_itself():
    rig, wave = mannequin(), Playing("wave", loop=False)
    plain, waving, after = (
        keyed_posture(rig, [Cue(WALK, 0, 1), *more], 0.2)
        for more in ([], [Cue(wave, 1, 1)], [Cue(wave, 3, 1)])
    )
    assert waving.position(rig.roles["right_hand"])[2] > plain.position(rig.roles["right_hand"])[2] + 0.5
    for role in ("left_hand", "left_foot", "right_foot", "head"):
        assert waving.position(rig.roles[role]) == pytest.approx(plain.position(rig.roles[role]))
    assert after.matrices == pytest.approx(plain.matrices)


def test_the_foot_on_the_ground_does_not_slide():
    rig = mannequin()
    walked = np.linspace(0.05, 0.5, 12) * rig.gaits["walk"].stride
    ahead = [
        each + keyed_posture(rig, [Cue(WALK, 0, 1)], each).position(rig.roles["left_foot"])[1]
        for each in walked
    ]
    assert np.ptp(ahead) < 0.01


def test_a_walk_that_travels_by_itself_is_kept_on_the_spot(tmp_path):
    rig = rig_of(Stick().walk("Walking", travel=1.2).write(tmp_path / "a.glb"))
    hips = [rig.hips(keyed_posture(rig, [Cue(WALK, 0, 1)], each))[1] for each in np.linspace(0, 3, 20)]
    assert np.abs(hips).max() < 1e-3


def test_a_character_with_no_clips_borrows_the_mannequins(tmp_path):
    rig, lender = rig_of(Stick("unreal", twists=True).write(tmp_path / "a.glb")), mannequin()
    for playing, walked in (([Cue(IDLE, 0, 1)], 0), ([Cue(WALK, 0, 1), Cue(Playing("wave"), 1, 1)], 0.1)):
        borrowed, own = keyed_posture(rig, playing, walked, lender), keyed_posture(lender, playing, walked)
        for role in ("left_foot", "right_foot", "left_hand", "right_hand"):
            assert borrowed.position(rig.roles[role]) == pytest.approx(
                own.position(lender.roles[role]), abs=0.08
            )


def test_the_built_in_character_is_what_its_script_makes(tmp_path):
    (tmp_path / "made.glb").write_bytes(script.build().content())
    made, shipped = rig_of(tmp_path / "made.glb").character, mannequin().character
    assert made.vertices == pytest.approx(shipped.vertices, abs=1e-4)
    assert [clip.name for clip in shipped.clips] == ["idle", "walk", "run", "wave"]
    for one, other in zip(made.clips, shipped.clips, strict=True):
        assert one.values == pytest.approx(other.values, abs=1e-4)
