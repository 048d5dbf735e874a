"""The dependence test's hit and false-alarm rates; the cost of metrics, plots and data sets."""

from collections.abc import Callable, Iterator
from functools import partial

import matplotlib.pyplot as plt
import numpy as np

from pdmlib import LinearPDM, datasets, metrics, plots
from pdmlib.shapes.kinship import kinship

from .harness import Row, cost

SEEDS = range(5000, 5050)  # none was used in designing the test


def gaussian(n_shapes: int, random_state: int) -> datasets.Dataset:
    """Shapes for which a linear model is exactly right."""
    spreads = 0.3 * 0.8 ** np.arange(60).reshape(30, 2)
    rng = np.random.default_rng(random_state)
    return datasets.Dataset(rng.normal(datasets.tadpole(), spreads, (n_shapes, 30, 2)))


def flag_rates() -> Iterator[Row]:
    for name, make, n_shapes in [
        ("tadpoles", datasets.make_tadpoles, 200),
        ("watches", datasets.make_watches, 30),
        ("Gaussian shapes", gaussian, 30),
        ("Gaussian shapes", gaussian, 200),
    ]:
        models = [LinearPDM(align=False).fit(make(n_shapes, random_state=s).shapes) for s in SEEDS]
        rate = np.mean([metrics.dependence_test(model.params_).dependent for model in models])
        error = np.sqrt(rate * (1 - rate) / len(SEEDS))
        target, met = ("8% or less", rate <= 0.08) if make is gaussian else ("95%", rate >= 0.95)
        task = f"dependence test flags {n_shapes} {name}, {len(SEEDS)} seeds"
        yield Row(task, f"{rate:.0%} ± {error:.0%}", "", target, bool(met))


def false_groups() -> Row:
    wings, rng = datasets.mosquito_wings().shapes[:40], np.random.default_rng(0)
    halves = (rng.permutation(40) % 2 for _ in range(1000))
    tests = [metrics.group_test(wings, groups, n_permutations=199) for groups in halves]
    rate = np.mean([test.p_value <= 0.05 for test in tests])
    task = "group test flags 1,000 random halvings of 40 real wings, at 5%"
    return Row(task, f"{rate:.1%}", "", "7% or less", bool(rate <= 0.07))


def render(plot: Callable, *arguments: object) -> None:
    figure = plot(*arguments).figure
    figure.canvas.draw()
    plt.close(figure)


def costs(n: int) -> Iterator[Row]:
    data = datasets.make_tadpoles(n)
    model = LinearPDM(n_modes=5).fit(data.shapes)
    for task, work in {
        "`make_tadpoles`": partial(datasets.make_tadpoles, n),
        "`dependence_test`, 5 modes": partial(metrics.dependence_test, model.params_),
        "`group_test`": partial(metrics.group_test, data.shapes, np.arange(n) % 3),
        "`kinship`": partial(kinship, data.shapes),
        "`compactness`, 5 linear modes": partial(metrics.compactness, model, data.shapes),
        "`generalisation`, 5 linear modes": partial(metrics.generalisation, model, data.shapes),
        "`specificity`, 5 linear modes": partial(metrics.specificity, model, data.shapes),
        "`plots.shapes`": partial(render, plots.shapes, data.shapes, data.parts),
        "`plots.modes`": partial(render, plots.modes, model, data.parts),
        "`plots.scattergram`": partial(render, plots.scattergram, model),
    }.items():
        yield Row(f"{task}, {n:,} shapes", cost(work))


def run() -> Iterator[Row]:
    plt.switch_backend("agg")
    yield from flag_rates()
    yield false_groups()
    yield from costs(200)
    yield from costs(2000)
    datasets.fetch_main()
    for load in datasets.mnist_digits, datasets.orl_faces, datasets.mosquito_wings:
        yield Row(f"`{load.__name__}`, from the cache", cost(load))
