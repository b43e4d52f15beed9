"""Decides which jobs a command asks for, and whether stored ones are still current. It runs none."""
