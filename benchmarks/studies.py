"""What six simulated participants gain from the aids, beside the papers' figures, with and without contact.

Name built-in studies to run others. Each takes a few minutes.
"""

import sys
import tempfile
import time
from pathlib import Path

from vrworkbench.studies.report import report_text, sections_of
from vrworkbench.studies.results import Results
from vrworkbench.studies.simulating import simulate
from vrworkbench.studies.sitting import Sitting
from vrworkbench.studies.study_file import find_study, read_study

PARTICIPANTS = 6


def main(names):
    for name in names:
        for contact in ("true", "false"):
            with tempfile.TemporaryDirectory() as folder:
                path, started = Path(folder, f"{name}.toml"), time.process_time()
                path.write_text(
                    find_study(name).read_text().replace("contact = true", f"contact = {contact}")
                )
                results = Results(Path(folder, "results"), read_study(path))
                for number in range(1, PARTICIPANTS + 1):
                    with results.enrol(f"simulated {number}", {}, simulated=True) as journal:
                        simulate(Sitting(results, journal))
                title = f"{name}, contact = {contact}: {time.process_time() - started:.0f} s of CPU"
                sections = sections_of(results.study, results.journals())
                print(report_text(title, sections, simulated=True), end="\n\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["kitamura-accuracy", "chanezon-cubes"])
