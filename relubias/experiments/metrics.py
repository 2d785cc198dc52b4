"""The networks of the experiments, and what is measured on them. Plain data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PaperNetwork:
    """As the paper has it. Without `eps`, it is trained at its data set's usual radius."""

    data: str
    architecture: str
    objective: str
    eps: float | None = None


@dataclass(frozen=True)
class Metric:
    """A proportion of test images, for one `head` of a network: "output", "linear" or "bias".

    | kind | the proportion of images that |
    | clean | are right |
    | robust | are right under `attack` |
    | adversaries | are wrong under it, clean errors included |
    | flips | are wrong under it, of those that were right |
    | chance | change their label at a random corner: equation (11) |
    | carried | fool B_F too, of those where PGD fools F |
    | opposed | have a bias part that falls as the correlation attack raises the linear part |

    `attack` is a name from the catalogue, with "+mask" if it is masked, or else "audit".
    """

    kind: str
    network: PaperNetwork
    head: str
    attack: str = ""
    eps: float | None = None
    pixels: int | None = None
    steps: int | None = None
    step_size: float | None = None
