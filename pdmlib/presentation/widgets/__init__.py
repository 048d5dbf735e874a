"""Explorers. Python runs the models; the scripts in `static/` only interpolate and draw."""
