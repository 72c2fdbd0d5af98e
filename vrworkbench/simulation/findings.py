"""The simulation's part in findings."""

from vrworkbench.simulation.extension import Core, Extension


def extension(core: Core) -> Extension:
    return Extension()
