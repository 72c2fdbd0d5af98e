"""The order of one participant's trials."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from vrworkbench.studies.kind import Condition, Trial
from vrworkbench.studies.study_file import Study


def order_count(blocks: int) -> int:
    """The participants that it takes to balance so many blocks."""
    return blocks if blocks % 2 == 0 or blocks == 1 else 2 * blocks


def balanced_order(blocks: int, row: int) -> list[int]:
    """A row of Williams's square: each block comes in each place, and after each other, equally often."""
    shift, backwards = divmod(row % order_count(blocks), 2) if blocks % 2 else (row, 0)
    order = [(shift + ((place + 1) // 2 if place % 2 else -(place // 2))) % blocks for place in range(blocks)]
    return order[::-1] if backwards else order


def crossed(study: Study, names: Sequence[str]) -> list[Condition]:
    levels = product(*(study.kind.factors[name] for name in names))
    return [dict(zip(names, each, strict=True)) for each in levels]


def trials_of(study: Study, participant: int, traits: Mapping[str, str] | None = None) -> list[Trial]:
    """Participants count from 1. A block is its practice, then rounds that each hold all its conditions."""
    factors, seed = study.kind.factors, f"{study.seed} {participant}"
    luck = random.Random(seed)

    def mixed(conditions: list[Condition]) -> list[Condition]:
        # Only `random` itself is promised to give the same numbers in every version of Python.
        return conditions if study.order == "listed" else sorted(conditions, key=lambda _: luck.random())

    blocks = crossed(study, study.blocks)
    inner = crossed(study, [name for name in factors if name not in study.blocks])
    if study.order == "counterbalanced":
        blocks = [blocks[index] for index in balanced_order(len(blocks), participant - 1)]
    else:
        blocks = mixed(blocks)
    trials = []
    for number, block in enumerate(blocks, 1):
        practice = mixed(inner)
        planned = [("practice", practice[index % len(inner)], index + 1) for index in range(study.practice)]
        planned += [("trial", each, index + 1) for index in range(study.repetitions) for each in mixed(inner)]
        for phase, rest, repetition in planned:
            levels = {**block, **rest}
            trials.append(Trial(number, phase, {name: levels[name] for name in factors}, repetition))
    return [
        replace(trial, number=number, seed=f"{seed} {number}", traits=traits or {})
        for number, trial in enumerate(study.kind.arrange(trials), 1)
    ]
