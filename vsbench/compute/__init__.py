"""Device, precision and updates for methods that use torch. Importing this loads torch."""

from vsbench.compute.device import autocast, dtype_of, precision, prepare, require_cuda
from vsbench.compute.mixed_precision import MasterOptimizer, load_weights, tensor, weights_of
from vsbench.compute.pca import principal_axes

__all__ = [
    "MasterOptimizer",
    "autocast",
    "dtype_of",
    "load_weights",
    "precision",
    "prepare",
    "principal_axes",
    "require_cuda",
    "tensor",
    "weights_of",
]
