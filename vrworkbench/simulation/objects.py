"""The simulation's part in interactive objects."""

from vrworkbench.simulation.extension import Core, Extension


def extension(core: Core) -> Extension:
    return Extension()
