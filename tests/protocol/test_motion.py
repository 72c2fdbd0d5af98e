import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from support.bench import at

from vrworkbench.protocol.motion import Motion, MotionReader, MotionWriter
from vrworkbench.protocol.presence import Presence
from vrworkbench.protocol.snapshot import Grip, Snapshot


def snapshot(step, poses, grips=()):
    rows = np.array(list(poses.values()), "<f8")
    return Snapshot(step, np.array(list(poses), "<i4").tobytes(), rows.tobytes(), tuple(grips))


def sent(motion):
    return msgspec.msgpack.decode(msgspec.msgpack.encode(motion), type=Motion)


def test_readers_that_join_at_any_point_follow_the_stream():
    random, writer, readers = np.random.default_rng(0), MotionWriter(), []
    rows = np.hstack((random.uniform(-2, 2, (12, 3)), Rotation.random(12, rng=random).as_quat()))
    awake, hands = [], []
    for step in range(150):
        rows[random.random(12) < 0.3, :3] += random.normal(0, 0.01, 3)
        if random.random() < 0.3:
            awake, hands = random.permutation(12)[: random.integers(6)], range(random.integers(3))
        grips = [Grip(f"{n}", n, at(step // 3, n), at(z=n), at(), 2, 0.05, (step // 2, 1e9)) for n in hands]
        motion = writer.next(snapshot(step, {id: rows[id] for id in awake}, grips))
        for reader in readers:
            reader.take(sent(motion))
        if step % 40 == 0:
            readers.append(MotionReader())
            readers[-1].take(sent(writer.whole()))
        for seen in (reader.snapshot() for reader in readers):
            assert (seen.step, seen.ids().tolist()) == (step, list(awake))
            assert seen.poses() == pytest.approx(rows[list(awake)], abs=4e-5)
            assert list(seen.grips) == [msgspec.structs.replace(g, forces=(step // 2, 60_000)) for g in grips]


def test_only_what_moved_is_sent():
    writer, poses = MotionWriter(), {id: at(id).row() for id in range(1000)}
    writer.next(snapshot(0, poses))
    assert writer.next(snapshot(16, poses)).still
    moved = writer.next(snapshot(32, poses | {7: at(z=1).row()}))
    assert (moved.still, len(moved.poses), moved.ids) == (False, 20, None)


def test_rounding_noise_in_a_grip_is_no_change():
    writer = MotionWriter()
    for step in range(2):
        motion = writer.next(
            snapshot(step, {}, [Grip("a", 0, at(), at(step * 1e-17), at(), 1, 0.05, (1.0,))])
        )
    assert motion.still


@given(st.binary(min_size=20, max_size=20) | st.sampled_from([bytes(20), b"\xff" * 20]))
def test_any_bytes_give_a_pose_that_can_be_drawn(content):
    (pose,) = Presence((("head", "a"),), content).poses().values()
    assert np.isfinite(pose.position).all()
    assert np.linalg.norm(pose.rotation) == pytest.approx(1)
