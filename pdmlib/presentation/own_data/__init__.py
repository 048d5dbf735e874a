"""What `pdmlib model`, `train` and `predict` do with a user's files, and chapters 12 and 13."""
