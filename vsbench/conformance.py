"""The checks of `vsbench check`, for a plugin's own tests."""

from vsbench.workflows.check_method import check

__all__ = ["check"]
