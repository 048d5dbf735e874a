"""Evidence for faces: grey-level profiles, pooled covariances, and a score for disguises."""

from .evidence import Profiles

__all__ = ["Profiles"]
