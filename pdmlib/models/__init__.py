"""Shape models, their trainers, the closest-shape solve, and repair."""
