"""What every benchmark shares: a row of results, a stopwatch, and environments for peers."""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

ENVIRONMENTS = (Path(__file__).parent / ".envs").resolve()
DINOV2 = "dinov2", "torch==2.13.0", "transformers", "scikit-learn", "pillow"  # for `peer_python`


class Row(NamedTuple):
    """One line of results. `met` is None where there is no target."""

    task: str
    ours: str
    peer: str = ""
    target: str = ""
    met: bool | None = None


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The best wall time of up to `repeats` runs; slow work is repeated only within two seconds."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < 2:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(work: Callable[[], object], repeats: int = 5) -> tuple[float, int]:
    """Seconds, and the peak bytes that Python and NumPy allocate, taken in a run of its own."""
    time_taken = seconds(work, repeats)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return time_taken, peak


def in_turn(*lines: list[str | Path], rounds: int = 7) -> list[float]:
    """The best seconds of each command line, run in turn so that all meet the same machine."""
    runs = [partial(subprocess.run, line, check=True, capture_output=True) for line in lines]
    times = [[seconds(run, 1) for run in runs] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def duration(time_taken: float) -> str:
    """Seconds, in the unit that suits them."""
    return f"{time_taken * 1e3:.3g} ms" if time_taken < 0.9995 else f"{time_taken:.3g} s"


def cost(work: Callable[[], object], repeats: int = 3) -> str:
    """Time and peak memory, as text."""
    time_taken, peak = measure(work, repeats)
    return f"{duration(time_taken)}, {peak / 1e6:,.1f} MB"


def peer_python(name: str, *requirements: str) -> Path:
    """The interpreter of an environment that holds `requirements`, made on first use."""
    folder = ENVIRONMENTS / name
    python, installed = folder / "bin" / "python", folder / "requirements.txt"
    wanted = "\n".join(requirements)
    if not installed.exists() or installed.read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        installed.write_text(wanted)
    return python
