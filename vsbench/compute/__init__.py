"""Device, precision and updates for methods that use torch. Importing this loads torch."""

from vsbench.compute.device import dtype_of, precision, prepare, require_cuda
from vsbench.compute.mixed_precision import MasterOptimizer, load_weights, tensor, weights_of
from vsbench.compute.products import linear

__all__ = [
    "MasterOptimizer",
    "dtype_of",
    "linear",
    "load_weights",
    "precision",
    "prepare",
    "require_cuda",
    "tensor",
    "weights_of",
]
