"""Calibration's figures: the cost of correcting a sample, distortion against a degree-5 Bernstein
polynomial, and with --chain the whole chain on emulated devices."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

import numpy as np
from support.calibration import FIELDS, HIGH, LOW, bernstein_correction, grid, matrices, rms, waves
from support.lab import calibrate_stylus, emulated_lab

from vrworkbench.calibration.chain import Chain
from vrworkbench.calibration.distortion import fit_distortion
from vrworkbench.spatial.pose import Pose

NOISE = 0.0003


def correction_cost() -> None:
    random = np.random.default_rng(0)
    true = matrices(random.normal(0, 1, (1000, 3)), random.uniform(LOW, HIGH, (1000, 3)))
    points = true[:, :3, 3]
    measured = matrices(2 * waves(points, 6.0), 0 * points) @ true
    measured[:, :3, 3] = points + FIELDS["steel"](points)
    started = time.process_time()
    field = fit_distortion(measured, true).correction
    print(f"Fitting 1,000 poses: {time.process_time() - started:.1f} s of CPU")
    chain = Chain(field, Pose((1.0, 2.0, 3.0)), Pose((0.0, 0.1, 0.0)))
    samples = [Pose.from_matrix(pose) for pose in measured]
    costs = []
    for _ in range(9):
        started = time.process_time()
        for sample in samples:
            chain.apply(sample)
        costs.append((time.process_time() - started) / len(samples))
    sizes = f"{len(field.shift.bumps)} + {len(field.turn.bumps)} basis functions"
    print(f"Correcting a sample ({sizes}, room and tip): {np.median(costs) * 1e3:.3f} ms")


def against_bernstein() -> None:
    random = np.random.default_rng(1)
    layouts = {"6³ grid": grid(6), "8³ grid": grid(8)}
    layouts |= {f"{count} scattered": random.uniform(LOW, HIGH, (count, 3)) for count in (300, 1000)}
    new = random.uniform(LOW, HIGH, (1000, 3))
    print("RMS error in mm at new points inside the hull: ours / Bernstein's")
    for name, field in FIELDS.items():
        cells = []
        for layout, true in layouts.items():
            measured, seen = true + field(true) + random.normal(0, NOISE, true.shape), new + field(new)
            correction = fit_distortion(measured, true).correction
            inside = correction.volume.outside(seen) < 0
            ours = rms((correction.apply_all(seen) - new)[inside])
            usual = rms((bernstein_correction(measured, true, seen) - new)[inside])
            cells.append(f"{layout} {ours * 1e3:.2f} / {usual * 1e3:.2f}")
        print(f"  {name:12}", " | ".join(cells))


def whole_chain() -> None:
    for seed in range(3):
        with tempfile.TemporaryDirectory() as folder, emulated_lab(Path(folder), seed) as lab:
            lab.distort()
            _, mapped, _ = calibrate_stylus(lab, 200)
            errors = lab.tip_errors(200)
            print(
                f"Seed {seed}: distortion {rms(np.array(lab.shifts)) * 1e3:.1f} mm RMS, "
                f"{mapped['rms_before'] * 1e3:.1f} mm after the best rigid fit; tip at 200 new points "
                f"{rms(errors) * 1e3:.2f} mm RMS, {np.linalg.norm(errors, axis=1).max() * 1e3:.2f} mm at most"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chain", action="store_true", help="run the live procedures on emulators")
    if parser.parse_args().chain:
        whole_chain()
    else:
        correction_cost()
        against_bernstein()
