"""The runs folder: what was asked for, what each job predicted, and what it read."""
