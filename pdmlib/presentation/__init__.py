"""Plots, explorers, the report and the command line."""
