"""Digests of tensors, by which journals and caches know their inputs."""

from collections.abc import Iterable

import torch
from torch import Tensor

from theorems.files import digest


def tensor_digest(tensors: Iterable[Tensor]) -> str:
    parts: list[object] = []
    for tensor in tensors:
        if tensor.layout != torch.strided:
            sparse = tensor.detach().to_sparse_coo().coalesce()
            parts += [sparse.shape, tensor_digest([sparse.indices(), sparse.values()])]
            continue
        values = tensor.detach().cpu().contiguous().view(-1).view(torch.uint8)
        parts += [(tensor.dtype, tensor.shape), values.numpy().data]
    return digest(*parts)
