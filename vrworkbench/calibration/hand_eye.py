"""One tracker against another: hand · X = Y · eye, for two sensors on one body."""

import math

import numpy as np

from vrworkbench.calibration.corrections import HandEye
from vrworkbench.calibration.mistakes import MIRRORED, require_turns, size_warnings, wrong_scale
from vrworkbench.calibration.outcome import (
    Outcome,
    UndeterminedError,
    degrees,
    lengths,
    millimetres,
    require_samples,
    rms,
)
from vrworkbench.calibration.poses import (
    assemble,
    inverted,
    nearest_rotation,
    to_pose,
    turns,
    with_scalar_first,
)
from vrworkbench.calibration.rigid import pose_facts
from vrworkbench.calibration.validation import Rows, find_outliers, held_out
from vrworkbench.spatial.pose import Floats

TURN_CURE = "Turn it 30° or more about at least two different axes."
_MAX_PAIRS = 5000
# Near half a turn, noise can reverse a rotation's axis.
_LARGEST_TURN = math.radians(170)
# A radian of disagreement counts as this many metres when looking for outliers.
_LEVER = 0.2


def fit_hand_eye(hands: Floats, eyes: Floats, *, robust: bool = False, delay: float | None = None) -> Outcome:
    require_samples(len(hands), 3, "pose pairs")
    require_turns(hands, "the hand", TURN_CURE)

    def refit(rows: Rows) -> Floats:
        return lengths(_errors(hands, eyes, *solve_hand_eye(hands[rows], eyes[rows]))[0])

    def refit_with_angles(rows: Rows) -> Floats:
        shifts, angles = _errors(hands, eyes, *solve_hand_eye(hands[rows], eyes[rows]))
        return np.hypot(lengths(shifts), _LEVER * angles)

    outliers = find_outliers(refit_with_angles, len(hands), 3)
    check_same_motion(hands[~outliers], eyes[~outliers])
    used = ~(outliers & robust)
    require_turns(hands[used], "the hand", TURN_CURE)
    mount, frame = solve_hand_eye(hands[used], eyes[used])
    shifts, angles = _errors(hands, eyes, mount, frame)
    origins = (hands @ mount @ inverted(eyes))[used, :3, 3]
    scatter = rms(lengths(origins - origins.mean(axis=0)))
    found = HandEye(to_pose(mount), to_pose(frame), delay or 0.0)
    values = {
        "position": found.hand_from_eye.position,
        "rotation": found.hand_from_eye.rotation,
        "frame": {"position": found.first_from_second.position, "rotation": found.first_from_second.rotation},
        "rms_angle": rms(angles[used]),
        "scatter": scatter,
        "delay": delay,
    }
    facts = {
        **pose_facts(found.hand_from_eye, "eye in the hand's frame,"),
        **pose_facts(found.first_from_second, "second tracker in the first's frame,"),
        "Scatter of the second tracker's origin": millimetres(scatter),
        "Angle error, RMS": degrees(rms(angles[used])),
    }
    if delay is not None:
        facts["The second tracker lags by"] = f"{delay * 1000:.1f} ms"
    warnings = size_warnings(float(np.ptp(hands[:, :3, 3], axis=0).max()), 50, "The poses span")
    title, unseen = "One tracker against another", held_out(refit, used, 3)
    return Outcome(title, found, hands[:, :3, 3], shifts, unseen, outliers, used, values, facts, warnings)


def solve_hand_eye(hands: Floats, eyes: Floats) -> tuple[Floats, Floats]:
    """X by Park and Martin's method over the motions between pairs of poses, then Y."""
    count = len(hands)
    if count * (count - 1) <= 2 * _MAX_PAIRS:
        starts, ends = np.triu_indices(count, 1)
    else:
        starts, ends = np.random.default_rng(0).integers(count, size=(2, max(_MAX_PAIRS, 2 * count)))
    hand_moves, eye_moves = inverted(hands)[ends] @ hands[starts], inverted(eyes)[ends] @ eyes[starts]
    hand_turns, eye_turns = turns(hand_moves), turns(eye_moves)
    clear = lengths(hand_turns) < _LARGEST_TURN
    rotation = nearest_rotation(hand_turns[clear].T @ eye_turns[clear])
    position = np.linalg.lstsq(
        (np.eye(3) - hand_moves[:, :3, :3]).reshape(-1, 3),
        (hand_moves[:, :3, 3] - eye_moves[:, :3, 3] @ rotation.T).ravel(),
    )[0]
    mount = assemble(rotation, position.astype(float))
    carried = hands @ mount
    turn = nearest_rotation((carried[:, :3, :3] @ eyes[:, :3, :3].swapaxes(1, 2)).sum(axis=0))
    return mount, assemble(turn, (carried[:, :3, 3] - eyes[:, :3, 3] @ turn.T).mean(axis=0))


def check_same_motion(hands: Floats, eyes: Floats) -> None:
    """Refuse poses that no rigid body gives, naming the slip if it is a usual one."""
    step = len(hands) // 60 + 1
    hands, eyes = hands[::step], eyes[::step]
    misfit, angle = _misfit(hands, eyes)
    if misfit > 0.02 and len(hands) > 3:
        inversion = "poses are inverted. Give each sensor's pose in its tracker's frame."
        order = "quaternions are w, x, y, z. Name the columns, as hand_qw and eye_qw."
        readings = (
            (hands, inverted(eyes), f"one side's {inversion}"),
            (hands, with_scalar_first(eyes), f"the eye's {order}"),
            (with_scalar_first(hands), eyes, f"the hand's {order}"),
            (with_scalar_first(hands), with_scalar_first(eyes), f"the {order}"),
        )
        best, cause = min((_misfit(one, other)[0], cause) for one, other, cause in readings)
        if best < misfit / 4:
            raise UndeterminedError(f"the two sides do not move together, but would if {cause}")
    if angle > math.radians(12):
        raise UndeterminedError(
            f"the two sides do not turn together (they differ by {degrees(angle)}). Fix both sensors to one "
            "rigid body, and check that no row is out of step and no frame is mirrored."
        )
    if len(hands) > 3:
        _check_lengths(hands, eyes)


def _check_lengths(hands: Floats, eyes: Floats) -> None:
    """Let the eye's positions take any scale; a mirrored frame shows as a negative one."""
    turn = solve_hand_eye(hands, eyes)[1][:3, :3]
    rigid = (hands[:, :3, :3] - hands[:, :3, :3].mean(axis=0)).reshape(-1, 3)
    sides = np.stack([hands[:, :3, 3], eyes[:, :3, 3] @ turn.T], axis=-1)
    sides = (sides - sides.mean(axis=0)).reshape(-1, 2)
    first, second = (sides - rigid @ np.linalg.lstsq(rigid, sides)[0]).T
    if min(rms(first), rms(second)) < 1e-7:
        return
    agreement, scale = first @ second / len(first) / rms(first) / rms(second), rms(second) / rms(first)
    if agreement < -0.9:
        raise UndeterminedError(MIRRORED)
    if agreement > 0.9 and abs(math.log(scale)) > 0.4:
        raise wrong_scale(scale, "hand's positions", "eye's positions")
    if agreement < 0.7 and rms(first - second) > max(0.3 * rms(sides[:, 0]), 0.02):
        raise UndeterminedError(
            "the two sides turn together but do not move together. One side's positions may be mirrored "
            "against its rotations; convert both alike."
        )


def _misfit(hands: Floats, eyes: Floats) -> tuple[float, float]:
    """In metres, angles included; and in angle alone."""
    shifts, angles = _errors(hands, eyes, *solve_hand_eye(hands, eyes))
    return rms(np.hypot(lengths(shifts), _LEVER * angles)), rms(angles)


def _errors(hands: Floats, eyes: Floats, mount: Floats, frame: Floats) -> tuple[Floats, Floats]:
    """How far apart the two trackers put the eye, and by what angle."""
    one, other = hands @ mount, frame @ eyes
    chords = np.linalg.norm(one[:, :3, :3] - other[:, :3, :3], axis=(1, 2))
    return other[:, :3, 3] - one[:, :3, 3], 2 * np.arcsin(np.minimum(chords / math.sqrt(8), 1.0))
