"""Device, precision and seeding for methods that use torch. Importing this loads torch."""

from vsbench.compute.device import dtype_of, precision, prepare, require_cuda, seed
from vsbench.compute.training import MasterOptimizer, load_weights, tensor, weights_of

__all__ = [
    "MasterOptimizer",
    "dtype_of",
    "load_weights",
    "precision",
    "prepare",
    "require_cuda",
    "seed",
    "tensor",
    "weights_of",
]
