"""Shape models, their trainers, the closest-shape solve and quality measures."""
