"""Train on the labels, and rank the other pictures by doubt, while the user goes on working.

The work is done in another process: in a thread, it would make every drag wait for Python's lock.
"""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Lock, Thread

import numpy as np
from joblib.externals.loky import ProcessPoolExecutor

from ...files.images import read_image
from ...vision.asm import ActiveShapeModel
from ...vision.images import BadImage

MAX_PIXELS = 600_000_000  # of the training pictures together, which are all in memory at once
N_RANKED = 24  # pictures ranked between one look for new labels and the next
IDLE = 600  # seconds with nothing to do, after which the other process ends


@dataclass(frozen=True, eq=False)
class Trained:
    """A locator for the landmarks that have been `seen` (n_landmarks,) in some picture."""

    asm: ActiveShapeModel
    seen: np.ndarray
    n_pictures: int

    def propose(
        self, image: np.ndarray, start: np.ndarray | None, pins: dict[int, np.ndarray]
    ) -> np.ndarray:
        """All the landmarks (n_landmarks, 2), with NaN for those never seen."""
        place = np.cumsum(self.seen) - 1
        known = {int(place[k]): point for k, point in pins.items() if self.seen[k]}
        shape = np.full((len(self.seen), 2), np.nan)
        start = None if start is None else start[self.seen]
        shape[self.seen] = self.asm.search(image, start, pins=known or None).shape
        return shape


class Learner:
    """Keeps `trained` and `doubts` up with the labels, and calls `on_change` as they change."""

    def __init__(self, folder: Path, on_change: Callable[[], None]) -> None:
        self.folder = folder
        self.on_change = on_change
        self.trained: Trained | None = None
        self.doubts: dict[str, float] = {}  # the cost of each picture's latest fit
        self.trouble = ""  # why the latest labels could not be learned
        self._latest: dict[str, np.ndarray] = {}  # the labels last given
        self._tried = self._latest  # and those last learned, or found to be trouble
        self._thread = Thread()
        self._turn = Lock()
        _worker().submit(_costs, None, [])  # it starts while the user clicks

    @property
    def training(self) -> bool:
        """Are the latest labels still to be learned?"""
        return self._tried is not self._latest

    def learn(self, shapes: dict[str, np.ndarray], unlabelled: list[str]) -> None:
        """Begin to learn these labels, in the place of any earlier ones."""
        self._latest = shapes
        self._thread = Thread(target=self._work, args=(shapes, unlabelled), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Return once all is learned and ranked."""
        self._thread.join()

    def _work(self, shapes: dict[str, np.ndarray], unlabelled: list[str]) -> None:
        with self._turn:
            if shapes is not self._latest:
                return
            try:
                self.trained = self._train(shapes)
                self.trouble = ""
                self._tried = shapes
                self.on_change()
                self._rank(unlabelled)
            except BaseException as error:  # whatever stops the model, labelling by hand goes on
                self.trouble = str(error)
                self._tried = shapes
                if not isinstance(error, ValueError):  # the process may have died
                    _worker.cache_clear()
                self.on_change()

    def _train(self, shapes: dict[str, np.ndarray]) -> Trained | None:
        if not shapes:
            return None
        paths = [self.folder / name for name in shapes]
        trained = _worker().submit(_trained, paths, np.array([*shapes.values()])).result()
        if not self.trained:  # a first search loads compiled code, which takes a while
            trained.propose(read_image(paths[0], "grey"), None, {})
        return trained

    def _rank(self, names: list[str]) -> None:
        """Those never ranked come first, and then those that an earlier model doubted."""
        waiting = sorted(names, key=lambda name: -self.doubts.get(name, np.inf))
        while waiting and self.trained:
            batch, waiting = waiting[:N_RANKED], waiting[N_RANKED:]
            paths = [self.folder / name for name in batch]
            costs = _worker().submit(_costs, self.trained.asm, paths).result()
            self.doubts = self.doubts | dict(zip(batch, costs, strict=True))
            self.on_change()
            if self.training:
                return


@cache
def _worker() -> ProcessPoolExecutor:
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return ProcessPoolExecutor(1, timeout=IDLE, initializer=_end_with_parent, env=one_thread)


def _end_with_parent() -> None:
    """Leave no process behind if the kernel is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Jupyter's stop button is meant for a cell
    parent = os.getppid()
    Thread(target=watch, daemon=True).start()


def _trained(paths: list[Path], shapes: np.ndarray) -> Trained:
    room = MAX_PIXELS // read_image(paths[-1], "grey").size
    rows = np.linspace(0, len(paths) - 1, min(len(paths), room)).astype(int)
    images = [read_image(paths[row], "grey") for row in rows]
    seen = ~np.isnan(shapes[rows]).all(axis=(0, 2))
    try:
        asm = ActiveShapeModel(calibrate=False).fit(images, shapes[rows][:, seen])
    except BadImage as error:
        raise ValueError(f"{paths[rows[error.args[0]]].name} {error.args[1]}.") from None
    return Trained(asm, seen, len(rows))


def _costs(asm: ActiveShapeModel, paths: list[Path]) -> list[float]:
    costs = [-np.inf] * len(paths)  # a picture that cannot be searched is offered last
    for row, path in enumerate(paths):
        with suppress(ValueError):
            costs[row] = float(asm.locate([read_image(path, "grey")]).costs[0])
    return costs
