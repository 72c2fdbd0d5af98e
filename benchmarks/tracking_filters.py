"""Error and lag of smoothing and prediction. `python benchmarks/tracking_filters.py [LOG.vrpn]`

Each pose is taken to be seen `DELAY` after its sample. Error is its RMS distance from where the sensor is by
then, and lag is the shift in time that best lays the one path on the other. The motions are a synthetic one
with known noise, a real pointer swung by hand (if VRWORKBENCH_SAMPLES is set), and sensor 0 of any log.
"""

import os
import sys
from pathlib import Path

import numpy as np
from scipy.interpolate import make_interp_spline

from vrworkbench.files.tables import read_table
from vrworkbench.site.devices import Smoothing
from vrworkbench.spatial.pose import Pose
from vrworkbench.tracking.filters import MotionFilter
from vrworkbench.tracking.vrpn import messages
from vrworkbench.tracking.vrpn.log import log_messages

DELAY = 0.02
NOISE = 0.0003
SETTINGS = {
    "raw": (None, 0),
    "smoothing": (Smoothing(), 0),
    "prediction": (None, DELAY),
    "both": (Smoothing(), DELAY),
}


def filtered(setting, times, points):
    motion_filter, shown = MotionFilter(*setting), []
    for now, point in zip(times.tolist(), points.tolist(), strict=True):
        motion_filter.add(Pose(tuple(point)), now)
        shown.append(motion_filter.pose(now).position)
    return np.array(shown)


def rms(differences):
    return np.sqrt((differences[30:-30] ** 2).sum(axis=1).mean())


def report(name, times, measured, true):
    print(name)
    path = make_interp_spline(times, true, k=1)
    shifts = np.arange(-0.03, 0.08, 0.0005)
    for label, setting in SETTINGS.items():
        shown = filtered(setting, times, measured)
        lag = shifts[np.argmin([rms(shown - path(times + DELAY - shift)) for shift in shifts])]
        print(
            f"  {label:12} error {1000 * rms(shown - path(times + DELAY)):5.2f} mm   lag {1000 * lag:5.1f} ms"
        )


def main():
    random = np.random.default_rng(0)
    times = np.arange(7200) / 120
    noise = random.normal(0, NOISE, (len(times), 3))
    print(f"A still sensor at 120 Hz, with {1000 * NOISE} mm of noise on each axis")
    for label, setting in SETTINGS.items():
        print(f"  {label:12} jitter {1000 * rms(filtered(setting, times, noise)):.2f} mm")
    stops, reach = random.uniform(-0.2, 0.2, (61, 3)), times.astype(int)
    share = np.minimum(times % 1 / 0.7, 1)[:, None]
    true = stops[reach] + (stops[reach + 1] - stops[reach]) * (10 - 15 * share + 6 * share**2) * share**3
    report("Synthetic minimum-jerk reaches at 120 Hz, with that noise", times, true + noise, true)
    if samples := os.environ.get("VRWORKBENCH_SAMPLES"):
        points = read_table(Path(samples) / "data/calibration/pivot-pointer.csv").numbers((3, 7, 11)) / 1000
        name = "A recorded pointer; the file has no times, so 30 Hz is assumed"
        report(name, np.arange(len(points)) / 30, points, points)
    for log in sys.argv[1:]:
        poses = {
            message.seconds + message.microseconds / 1e6: values[1:4]
            for message in log_messages(Path(log).read_bytes())
            if message.kind == messages.POSE and (values := messages.unpack(message)) and values[0] == 0
        }
        points = np.array([poses[time] for time in sorted(poses)])
        report(log, np.array(sorted(poses)), points, points)


if __name__ == "__main__":
    main()
