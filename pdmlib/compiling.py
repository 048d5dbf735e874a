"""Numba's `njit`, with a word when it compiles, since the wait would otherwise look like a hang."""

import os
from contextlib import suppress

from numba import njit
from numba.core import event

__all__ = ["njit"]

NOTICE = b"pdmlib is compiling its inner loops, which takes some seconds on first use only.\n"


class _Notice(event.Listener):
    said = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.said and compiling.data["dispatcher"].__module__.startswith("pdmlib."):
            self.said = True
            with suppress(OSError):  # the process's own stderr, which a command's kernel shares
                os.write(2, NOTICE)

    def on_end(self, compiling: event.Event) -> None:
        """Nothing more to say."""


event.register("numba:compile", _Notice())
