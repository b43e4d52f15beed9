"""Reads stored jobs: selection, scoring, comparison and export."""
