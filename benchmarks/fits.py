"""Fits from raw mesh files: how many seeds go in, the deepest penetration, and steps a second of CPU.

With VRWORKBENCH_SAMPLES set, the sample pegs and gears too.
"""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.fits_insertion import insert, round_fit, sample_fits, shaped_fits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--only", default="", help="run only the fits with this in their name")
    arguments = parser.parse_args()
    found = {f"20 mm peg, {share:.2%}": round_fit(share) for share in (0.005, 0.0025, 0.001, -0.01)}
    if samples := os.environ.get("VRWORKBENCH_SAMPLES"):
        found |= {f"sample {name}": fit for name, fit in sample_fits(Path(samples)).items()}
    found |= {f"shaped {name}": fit for name, fit in shaped_fits().items()}
    with tempfile.TemporaryDirectory() as folder:
        for name, fit in found.items():
            for free in (False, True) if arguments.only in name else ():
                results = [insert(fit, Path(folder), seed, free) for seed in range(arguments.seeds)]
                rates = [result.steps_a_second for result in results]
                print(
                    f"{name:28} {'free' if free else 'fixed':5}"
                    f" {sum(result.entered for result in results):3} of {len(results)}"
                    f" {max(result.penetration for result in results) * 1e6:4.0f} µm"
                    f" {statistics.median(rates):7,.0f} steps/s, at least {min(rates):,.0f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
