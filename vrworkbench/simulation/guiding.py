"""The simulation's part in guided assembly."""

from vrworkbench.simulation.extension import Core, Extension


def extension(core: Core) -> Extension:
    return Extension()
