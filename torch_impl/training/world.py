"""The processes that train together under `torchrun`. Without it there is one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed, nn

from theorems.errors import InputError


@dataclass(frozen=True)
class World:
    device: torch.device
    rank: int = 0
    size: int = 1

    def shard(self, batch: Tensor) -> Tensor:
        """This process's rows. Each draws for the whole batch, so that the run is that of one."""
        return batch[self.rank :: self.size]

    def whole(self, shard: Tensor, size: int) -> Tensor:
        """A number for each of the batch's `size` rows, from each process's for its own."""
        found = shard.new_zeros(size)
        self.shard(found).copy_(shard)
        if self.size > 1:
            distributed.all_reduce(found)
        return found

    def all_reduce(self, value: Tensor) -> float:
        if self.size > 1:
            distributed.all_reduce(value)
        return float(value)

    def data_parallel(self, module: nn.Module, may_skip_parameters: bool) -> nn.Module:
        if self.size == 1:
            return module
        return nn.parallel.DistributedDataParallel(
            module, find_unused_parameters=may_skip_parameters
        )

    def require_same(self, choice: object) -> None:
        """Refuses unless all processes made the same choice."""
        if self.size > 1:
            choices: list[object] = [None] * self.size
            distributed.all_gather_object(choices, choice)
            if any(other != choice for other in choices):
                raise InputError(
                    "the processes differ in their data, recipe or checkpoint; to resume on "
                    "several machines, give each a copy of the checkpoint"
                )


@contextmanager
def process_group(device: torch.device) -> Iterator[World]:
    size = int(os.environ.get("WORLD_SIZE", 1))
    if size == 1:
        yield World(device)
        return
    if device.type == "cuda":
        rank, gpus = int(os.environ.get("LOCAL_RANK", 0)), torch.cuda.device_count()
        if (here := max(int(os.environ.get("LOCAL_WORLD_SIZE", 0)), rank + 1)) > gpus:
            raise InputError(
                f"{here} processes on this machine need a GPU each, and there are {gpus}; "
                "lower --nproc-per-node, or give --device cpu"
            )
        device = torch.device("cuda", rank)
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield World(device, distributed.get_rank(), size)
    finally:
        distributed.destroy_process_group()
