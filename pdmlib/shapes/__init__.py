"""Shapes as arrays: parts, Procrustes alignment, resampling and landmark files."""
