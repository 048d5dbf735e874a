"""What chapters 12 to 15 and `pdmlib predict` do with a user's files."""
