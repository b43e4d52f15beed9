"""Summarizers that learn from reconstruction. `entries` registers them."""
