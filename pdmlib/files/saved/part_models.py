"""Tags, and rows of the table that converts format 1."""

import numpy as np

from .rows import New, Old

TAGS = {
    "linear-model": "pdmlib:LinearPDM",
    "perceptron-model": "pdmlib:MLPPDM",
    "network": "pdmlib.models.perceptron.network:Network",
    "polynomial-model": "pdmlib:PolynomialPDM",
    "region": "pdmlib.models.region:Region",
    "residual": "pdmlib.models.residual:Residual",
}


def _even_residual(old: dict) -> New:
    """Format 1 kept the size of what the modes leave, but not its directions."""
    floor = max(old["residual_variance_"], 1e-9 * old["explained_variance_"].sum())
    axes = np.empty((0, old["mean_"].size))
    return New("residual", {"axes": axes, "variances": np.empty(0), "floor": floor})


_ADDED = {"residual_": _even_residual}

FORMAT_1 = {
    "pdmlib.models.linear:LinearPDM": Old("linear-model", added=_ADDED),
    "pdmlib.models.perceptron.model:MLPPDM": Old("perceptron-model", added=_ADDED),
    "pdmlib.models.perceptron.network:Network": Old("network"),
    "pdmlib.models.polynomial:PolynomialPDM": Old("polynomial-model", added=_ADDED),
    "pdmlib.models.region:Region": Old("region", added={"margin": 0.25}),
}
