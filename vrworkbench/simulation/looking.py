"""The simulation's part in how the scene is shown."""

from vrworkbench.simulation.extension import Core, Extension


def extension(core: Core) -> Extension:
    return Extension()
