"""Drives a method's `fit` and shows its progress, for jobs and for commands that store none."""
