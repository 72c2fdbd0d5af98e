"""How often scripted hands solve the built-in puzzles as their aim gets worse, and what judging costs."""

import sys
import time
from contextlib import closing
from pathlib import Path

from vrworkbench.puzzle.solving import solving_rows

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.puzzles import Game, LiveHands, misaimed

SEEDS = 5


def main():
    for name in ("soma", "stairs"):
        for cubes, degrees, guided, seeds in (
            (0, 0, False, 1),
            (0.1, 3, False, SEEDS),
            (0.1, 3, True, SEEDS),
        ):
            solved = 0
            for seed in range(seeds):
                with closing(Game(name)) as game:
                    rows = solving_rows(game.puzzle, game.scene)
                    script = LiveHands(game, misaimed(rows, cubes, degrees, seed), guided)
                    began = time.process_time()
                    game.wait(script.duration, script)
                    stepping = time.process_time() - began
                    began = time.process_time()
                    faults = [game.fault() for _ in range(50)]
                    judging = (time.process_time() - began) / len(faults)
                    solved += not faults[0]
            print(
                f"{name}, {cubes} cube and {degrees}° out, guided {guided}: solved {solved} of {seeds}; "
                f"{script.duration:.1f} s took {stepping:.1f} s of CPU; a verdict {1000 * judging:.1f} ms"
            )


if __name__ == "__main__":
    main()
