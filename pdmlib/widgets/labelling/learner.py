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
        self.folder, self.on_change = folder, on_change
        self.trained: Trained | None = None
        self.doubts: dict[str, float] = {}  # the cost of each picture's latest fit
        self.trouble = ""  # why the latest labels could not be learned
        self.training = False
        self._lesson: dict[str, np.ndarray] | None = None  # labels that are not learned yet
        self._unranked: list[str] = []
        self._thread: Thread | None = None
        self._lock = Lock()
        _worker().submit(_rank, None, [])  # it starts while the user clicks

    def learn(self, shapes: dict[str, np.ndarray], unlabelled: list[str]) -> None:
        """Begin to learn these labels, in the place of any earlier ones."""
        with self._lock:
            self._lesson, self._unranked, self.training = shapes, unlabelled, True
            if self._thread is None:
                self._thread = Thread(target=self._work, daemon=True)
                self._thread.start()

    def wait(self) -> None:
        """Return once all is learned and ranked."""
        while thread := self._thread:
            thread.join()

    def _work(self) -> None:
        while True:
            with self._lock:
                # Those never ranked come first, and then those that an earlier model doubted.
                waiting = sorted(self._unranked, key=lambda name: -self.doubts.get(name, np.inf))
                lesson, self._lesson, self._unranked = self._lesson, None, waiting[N_RANKED:]
                if lesson is None and not waiting:
                    self._thread = None
                    return
            try:
                if lesson is not None:
                    self._learn(lesson)
                self._rank(waiting[:N_RANKED])
            except BaseException as error:  # whatever stops the model, labelling by hand goes on
                self.trouble, self.training = str(error), False
                if not isinstance(error, ValueError):  # the process may have died
                    _worker.cache_clear()
            self.on_change()

    def _learn(self, lesson: dict[str, np.ndarray]) -> None:
        trained, paths = None, [self.folder / name for name in lesson]
        if paths:
            trained = _worker().submit(_train, paths, np.array([*lesson.values()])).result()
        if trained and not self.trained:  # a first search loads compiled code, which takes a while
            trained.propose(read_image(paths[0], "grey"), None, {})
        self.trained, self.trouble, self.training = trained, "", self._lesson is not None
        self.on_change()

    def _rank(self, names: list[str]) -> None:
        if self.trained and names:
            paths = [self.folder / name for name in names]
            costs = _worker().submit(_rank, self.trained.asm, paths).result()
            self.doubts = self.doubts | dict(zip(names, costs, strict=True))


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


def _train(paths: list[Path], shapes: np.ndarray) -> Trained:
    room = MAX_PIXELS // read_image(paths[-1], "grey").size
    rows = np.linspace(0, len(paths) - 1, min(len(paths), room)).astype(int)
    images = [read_image(paths[row], "grey") for row in rows]
    seen = ~np.isnan(shapes[rows]).all(axis=(0, 2))
    try:
        asm = ActiveShapeModel(calibrate=False).fit(images, shapes[rows][:, seen])
    except BadImage as error:
        raise ValueError(f"{paths[rows[error.args[0]]].name} {error.args[1]}.") from None
    return Trained(asm, seen, len(rows))


def _rank(asm: ActiveShapeModel, paths: list[Path]) -> list[float]:
    costs = [-np.inf] * len(paths)  # a picture that cannot be searched is offered last
    for row, path in enumerate(paths):
        with suppress(ValueError):
            costs[row] = float(asm.locate([read_image(path, "grey")]).costs[0])
    return costs
