"""Finds out what code reads as it runs, and later whether any of that has changed."""
