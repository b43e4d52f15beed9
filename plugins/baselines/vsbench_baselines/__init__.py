"""The field's baselines, and references that never look at a pixel. `entries` registers them."""
