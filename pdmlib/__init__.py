"""Point distribution models: learn how shapes vary, find them in images, classify by fit."""

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, so that start-up stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
