"""Operations on lists of tensors, which a GPU does in one launch and not in one for each tensor.

torch's own optimisers use these functions, but their names are private. So they are called only here.
"""

import torch
from torch import Tensor


def copy_each(targets: list[Tensor], sources: list[Tensor]) -> None:
    torch._foreach_copy_(targets, sources)


def add_each(targets: list[Tensor], sources: list[Tensor]) -> None:
    torch._foreach_add_(targets, sources)
