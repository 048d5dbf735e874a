"""The perceptron model: start at `model`, which calls `sizes`, then `starts` and `training`."""

from .model import MLPPDM

__all__ = ["MLPPDM"]
