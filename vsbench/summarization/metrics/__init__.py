"""The summary metrics, as pure functions of arrays."""
