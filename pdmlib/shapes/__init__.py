"""Shapes as arrays: parts, paths, sizes, Procrustes alignment, and which rows belong together."""
