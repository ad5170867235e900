"""Traces the landslides' outlines and writes them as GeoJSON, for a large scene in a second process.

GDAL's tracer holds Python's interpreter lock, so a thread would gain nothing. `multiprocessing` would run the
caller's script again, unless that guards its main code.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from downwind_models.errors import InputError
from downwind_models.files.geo_export import polygons, write_geojson
from downwind_models.geo.grid import Grid

# A smaller scene is finished before a second process has loaded its libraries.
SECOND_PROCESS_FROM_PIXELS = 10_000_000


@dataclass(frozen=True)
class Outlines:
    """The landslides to outline, in a form that is quick to send.

    `inside` has one bit for each pixel of the grid. For each bit that is set, `numbers` says which landslide
    the pixel belongs to, counting from 1. `properties` has an entry for each landslide.
    """

    grid: Grid
    inside: NDArray[np.uint8]
    numbers: NDArray[np.uint16]
    properties: list[dict[str, object]]

    def shapes(self) -> list[BaseGeometry]:
        rows, columns = self.grid.shape
        inside = np.unpackbits(self.inside, count=rows * columns).reshape(rows, columns).view(bool)
        labels = np.zeros(inside.shape, np.uint16)
        labels[inside] = self.numbers
        return [shape for _, shape in polygons(labels, self.grid, inside)]

    def write(self, path: Path) -> None:
        write_geojson(path, zip(self.shapes(), self.properties, strict=True), self.grid)


@contextmanager
def outline_writer(path: Path, grid: Grid) -> Iterator[Callable[[Outlines], None]]:
    """Yields `write(outlines)`, to be called once. The file is complete when the block has ended.

    Enter the block early, so that a second process is ready by the time that it is needed.
    """
    if grid.shape[0] * grid.shape[1] < SECOND_PROCESS_FROM_PIXELS:
        yield partial(Outlines.write, path=path)
        return
    command = [sys.executable, "-c", f"from {__name__} import _write_what_arrives as main; main()", str(path)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONSAFEPATH": "1"}
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin
        try:
            yield partial(_send, process.stdin)
            refusal, _ = process.communicate()
        finally:
            process.kill()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    if refusal:
        raise InputError(pickle.loads(refusal))


def _send(pipe: IO[bytes], outlines: Outlines) -> None:
    pickle.dump(outlines, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _write_what_arrives() -> None:
    """Is the second process. It prints nothing but the message of an `InputError`."""
    # Ctrl+C reaches both processes, and the first one ends this one.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        pickle.load(sys.stdin.buffer).write(Path(sys.argv[1]))
    except EOFError:
        pass  # The first process was killed.
    except InputError as error:
        pickle.dump(error.message, sys.stdout.buffer)
        sys.stdout.flush()
    os._exit(0)  # The run would otherwise wait while Python takes its modules down.
