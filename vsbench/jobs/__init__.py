"""Runs planned jobs, each training in a clean process, on this machine or through SLURM."""
