"""`python -m pdmlib` is the command line."""

from .presentation.cli import main

main()
