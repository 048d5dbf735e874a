"""Figures of shapes, models and fits."""
