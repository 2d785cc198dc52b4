"""Random shifts and flips, made where the images are."""

import torch
from torch import Tensor


def augmented(x: Tensor, kind: str) -> Tensor:
    """Each image moved by up to an eighth of its side, with black let in, and perhaps mirrored.

    A nudge moves only half of the images, and by at most one pixel.
    """
    if kind == "none":
        return x
    count, channels, height, width = x.shape
    reach = 1 if kind == "nudge" else max(1, min(height, width) // 8)
    top, left = torch.randint(2 * reach + 1, (2, count, 1), device=x.device)
    if kind == "nudge":
        top[::2] = left[::2] = reach
    rows = top + torch.arange(height, device=x.device)
    columns = left + torch.arange(width, device=x.device)
    if kind == "shift-flip":
        columns = torch.where(torch.rand(count, 1, device=x.device) < 0.5, columns.flip(1), columns)
    padded = torch.nn.functional.pad(x, (reach,) * 4)
    places = (rows.unsqueeze(2) * padded.shape[3] + columns.unsqueeze(1)).view(count, 1, -1)
    return padded.flatten(2).gather(2, places.expand(-1, channels, -1)).view(x.shape)
