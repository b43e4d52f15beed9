"""One entry point for each recipe, so that an edit to one outdates no other's jobs. None imports torch."""
