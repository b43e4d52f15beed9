"""Reads and checks predictions that were made by code outside vsbench."""
