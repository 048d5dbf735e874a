"""The command line."""

import signal
import sys

import typer

from .commands import lab, label, model, predict, repair, report, train

app = typer.Typer(
    help="Point distribution models: read the paper, or model your own shapes and images.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (report.report, model.model, repair.repair, train.train, predict.predict):
    app.command()(command)
for opener in (lab.lab, label.label):  # what they do not know is for Jupyter
    app.command(context_settings={"ignore_unknown_options": True})(opener)


def main() -> None:
    """Run a command. Bad input ends it with one line and a non-zero exit."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up, as after Ctrl-C
    try:
        app()
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {' '.join(str(error).splitlines())}")
