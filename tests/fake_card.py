"""A CUDA card for a machine that has none.

Its tensors are computed on the CPU, so they have real values, which meta tensors lack and beam search needs.
But they say that they are on the card, and they keep CUDA's rules about what may be mixed.
"""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from vsbench.compute.counting import tensors_in

CARD = torch.device("cuda", 0)
ANSWERS = {"device": CARD, "is_cuda": True, "is_cpu": False}
MAY_MIX = {"copy_", "data", "_has_compatible_shallow_copy_type"}


class WrongDevice(AssertionError):
    pass


def on_card(tensor):
    return getattr(tensor.untyped_storage(), "on_card", False)


def is_device(value):
    return isinstance(value, torch.device) or (isinstance(value, str) and value in ("cpu", "cuda", "cuda:0"))


def to_cpu(value):
    return torch.device("cpu") if is_device(value) else value


def check_mixing(name, args, given):
    """A tensor on the host may join those on the card only as a scalar, or as an index into one of them."""
    if name in MAY_MIX or not any(map(on_card, given)):
        return
    if name in ("__getitem__", "__setitem__") and on_card(args[0]):
        given = list(tensors_in(args[2:]))
    in_place = name.endswith("_") and not name.endswith("__") and isinstance(args[0], Tensor)
    if any(not on_card(each) and (each.ndim or (in_place and each is args[0])) for each in given):
        raise WrongDevice(f"{name} got tensors on both the host and the card")


class FakeCard(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, func.__name__
        if name in ("__get__", "__set__"):
            name = func.__self__.__name__
        given = list(tensors_in([*args, *kwargs.values()]))
        card = any(map(on_card, given))
        if name in ANSWERS and card:
            return ANSWERS[name]
        if name in ("numpy", "__array__", "pin_memory") and card:
            raise WrongDevice(f"{name} needs a tensor on the host")
        if name == "pin_memory":
            return args[0]
        if name == "_parse_to":  # how a module reads the arguments of `to`
            return func(*args, **kwargs)

        named = [torch.device(each) for each in (*args, kwargs.get("device")) if is_device(each)]
        if func is torch.device:
            return func(*args, **kwargs)
        if name in ("to", "cpu", "type_as"):
            card = on_card(given[-1]) and name != "cpu"
        else:
            check_mixing(name, args, given)
        if named:
            card = named[0].type == "cuda"

        out = func(*map(to_cpu, args), **{key: to_cpu(each) for key, each in kwargs.items()})
        if name in ("to", "cpu", "type_as", "as_tensor") and given and on_card(given[0]) != card:
            out = out.clone()
        if card and not (name == "copy_" and not on_card(args[0])):
            for each in tensors_in(out):
                each.untyped_storage().on_card = True
        return out
