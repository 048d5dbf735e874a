"""Tags, and rows of the table that converts format 1."""

from .rows import Old

TAGS = {
    "linear-model": "pdmlib:LinearPDM",
    "perceptron-model": "pdmlib:MLPPDM",
    "network": "pdmlib.models.perceptron.network:Network",
    "polynomial-model": "pdmlib:PolynomialPDM",
    "region": "pdmlib.models.region:Region",
}

FORMAT_1 = {
    "pdmlib.models.linear:LinearPDM": Old("linear-model"),
    "pdmlib.models.perceptron.model:MLPPDM": Old("perceptron-model"),
    "pdmlib.models.perceptron.network:Network": Old("network"),
    "pdmlib.models.polynomial:PolynomialPDM": Old("polynomial-model"),
    "pdmlib.models.region:Region": Old("region"),
}
