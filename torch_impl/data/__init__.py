"""Data sets as tensors, by name or from a path."""

from theorems.files import cache_folder
from torch_impl.data.loading import load_data
from torch_impl.data.sets import Data, Split

__all__ = ["Data", "Split", "cache_folder", "load_data"]
