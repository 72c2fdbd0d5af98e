"""The simulation process. It is given a folder that holds its orders, and ends when its input closes."""

import os
import shutil
import signal
import sys
import threading
from pathlib import Path

import msgspec

from vrworkbench.errors import WorkbenchError
from vrworkbench.server.process import Orders


def _end_with_parent(folder: str) -> None:
    """The pipe closes however the parent ends, even if it is killed."""
    while os.read(0, 4096):
        pass
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def main() -> None:
    # Ctrl-C reaches the whole process group; the parent decides when this process ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    folder = sys.argv[1]
    threading.Thread(target=_end_with_parent, args=(folder,), daemon=True).start()
    orders = msgspec.msgpack.decode(Path(folder, "orders").read_bytes(), type=Orders)

    from vrworkbench.server.loop import serve
    from vrworkbench.simulation.simulation import Simulation
    from vrworkbench.transport.link import SimulationLink

    try:
        serve(Simulation(orders.scene), SimulationLink(orders.address))
    except WorkbenchError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
