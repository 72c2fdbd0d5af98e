import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.spatial.transform import Rotation, Slerp

from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import Z_UP_FROM_Y_UP, from_rotation_vector, rotate, rotation_vector

triples = st.tuples(*[st.floats(-4, 4, allow_subnormal=False)] * 3)
poses = st.builds(
    lambda move, turn: Pose.from_row([*move, *Rotation.from_rotvec(turn).as_quat()]), triples, triples
)


def matrix(pose):
    expected = np.eye(4)
    expected[:3, :3], expected[:3, 3] = Rotation.from_quat(pose.rotation).as_matrix(), pose.position
    return expected


@given(poses, poses, triples)
def test_poses_compose_invert_and_apply_as_their_matrices_do(first, second, point):
    assert (first @ second).matrix() == approx(matrix(first) @ matrix(second), abs=1e-9)
    assert first.inverse().matrix() == approx(np.linalg.inv(matrix(first)), abs=1e-9)
    assert first.apply(point) == approx((matrix(first) @ (*point, 1))[:3], abs=1e-9)
    assert first.apply_all(np.array([point]))[0] == approx(first.apply(point), abs=1e-9)
    assert matrix(Pose.from_matrix(matrix(first))) == approx(matrix(first), abs=1e-9)


@given(triples)
def test_rotation_vectors_go_the_short_way_round(turn):
    expected = Rotation.from_rotvec(turn)
    assert rotation_vector(from_rotation_vector(turn)) == approx(expected.as_rotvec(), abs=1e-9)


@given(poses, poses, st.floats(0, 1))
def test_towards_is_a_slerp(first, second, share):
    expected = Slerp([0, 1], Rotation.from_quat([first.rotation, second.rotation]))(share)
    assert first.towards(second, share).matrix()[:3, :3] == approx(expected.as_matrix(), abs=1e-7)


def test_y_up_becomes_z_up():
    assert rotate(Z_UP_FROM_Y_UP, (1, 2, 3)) == approx((1, -3, 2))
