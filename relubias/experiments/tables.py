"""Tables 1 to 12 and Figures 1 to 3: the paper's figures, and the metric behind each."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from relubias.experiments.choices import CIFAR, MNIST, STRONG_EPS, TITLES
from relubias.experiments.metrics import Metric, PaperNetwork

Classifier = tuple[PaperNetwork, str]


@dataclass(frozen=True)
class Cell:
    """`paper` is in per cent. A cell without a metric is one that the paper only quotes."""

    paper: float | None
    metric: Metric | None


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: dict[str, Sequence[Cell]]

    def on(self, datasets: Collection[str]) -> "Table":
        """Without the rows and columns that measure only other data sets."""

        def kept(cells: Iterable[Cell]) -> bool:
            used = {cell.metric.network.data for cell in cells if cell.metric}
            return not used or not used.isdisjoint(datasets)

        columns = [kept(column) for column in zip(*self.rows.values(), strict=True)]
        rows = {name: [*compress(row, columns)] for name, row in self.rows.items() if kept(row)}
        return Table(self.title, [*compress(self.columns, columns)], dict(rows))


@dataclass(frozen=True)
class Trajectory:
    """A figure that follows one image through an attack, and the paper's remark on most images."""

    title: str
    remark: str
    metric: Metric
    most: bool = True


def _papers(data: str, objective: str) -> PaperNetwork:
    return PaperNetwork(data, f"paper-{data}", objective)


def _usual(data: str, objective: str) -> PaperNetwork:
    return PaperNetwork(data, "lenet5" if data == MNIST else "vgg19", objective)


CLASSIFIERS: dict[str, Callable[[str], Classifier]] = {
    "F(1)": lambda data: (_papers(data, "adversarial"), "output"),
    "F(2)": lambda data: (_papers(data, "bias"), "output"),
    "F(3)": lambda data: (_papers(data, "first-order"), "output"),
    "F(4)": lambda data: (_papers(data, "trades"), "output"),
    "B of F(1)": lambda data: (_papers(data, "adversarial"), "bias"),
    "B of F(2)": lambda data: (_papers(data, "bias"), "bias"),
    "N1": lambda data: (_usual(data, "plain"), "output"),
    "N2": lambda data: (_usual(data, "adversarial"), "output"),
}
_RADII, _PIXELS, _AUDITED = (0.1, 0.2, 0.3), (40, 60, 80), (0.1, 0.3)
_COLUMNS: tuple[str, ...] = ("1-1", "1-2", "1-3", "2-40", "2-60", "2-80")
_COLUMNS += tuple(f"worst case, {column}" for column in ("1-1", "1-3", "2-40"))
_BOTH = (MNIST, CIFAR)


def in_steps(kind: str, classifier: Classifier, attack: str, eps: float) -> Metric:
    """An l∞ attack of the paper's Section 5.2."""
    if attack == "correlation":
        return Metric(kind, *classifier, attack, eps)
    return Metric(kind, *classifier, attack, eps, steps=round(100 * eps), step_size=0.01)


def worst(kind: str, classifier: Classifier, eps: float) -> Metric:
    return Metric(kind, *classifier, "audit", eps)


def _cells(printed: Iterable[float], metrics: Sequence[Metric]) -> list[Cell]:
    """The metrics beyond the paper's figures are the columns that it lacks."""
    figures = list(printed)
    return [Cell(figures[i] if i < len(figures) else None, m) for i, m in enumerate(metrics)]


def _by_budget(
    classifier: Classifier, linf: str, l0: str, printed: Sequence[float], kind: str = "adversaries"
) -> list[Cell]:
    metrics = [in_steps(kind, classifier, linf, eps) for eps in _RADII]
    metrics += [Metric(kind, *classifier, l0, pixels=pixels) for pixels in _PIXELS]
    metrics += [worst(kind, classifier, eps) for eps in _AUDITED]
    return _cells(printed, [*metrics, Metric(kind, *classifier, "audit", pixels=_PIXELS[0])])


def _attacked(
    title: str, data: str, linf: str, l0: str, printed: dict[str, Sequence[float]]
) -> Table:
    rows = {
        name: _by_budget(CLASSIFIERS[name](data), linf, l0, row) for name, row in printed.items()
    }
    return Table(f"{title} on {TITLES[data]}: adversaries, %", _COLUMNS, dict(rows))


def _table_1() -> Table:
    printed = {
        "plain": (98.80, 15.62, 99.09),
        "adversarial": (90.61, 98.77, 99.19),
        "bias": (0.28, 99.09, 99.43),
    }
    runs = {"plain (2)": PaperNetwork(MNIST, "lenet5", "plain")}
    for objective, equation in (("adversarial", 5), ("bias", 6)):
        for eps in (0.1, 0.3):
            runs[f"{objective} ({equation}), ε = {eps}"] = PaperNetwork(
                MNIST, "lenet5", objective, eps
            )
    rows = {
        name: _cells(
            printed[network.objective],
            [Metric("clean", network, head) for head in ("linear", "bias", "output")],
        )
        for name, network in runs.items()
    }
    return Table("LeNet-5 on MNIST by its training: accuracy, %", ("W_F", "B_F", "F"), dict(rows))


def _strong(classifier: Classifier) -> list[Metric]:
    eps = STRONG_EPS[classifier[0].data]
    strong = Metric("robust", *classifier, "pgd", eps, steps=40)
    return [Metric("clean", *classifier), strong, worst("robust", classifier, eps)]


def _table_2() -> Table:
    printed = {"F(1)": ((99.19, 51.5), (81.23, 19)), "B of F(2)": ((99.12, 87.5), (82.84, 42))}
    rows = {
        name: [
            cell
            for data, figures in zip(_BOTH, row, strict=True)
            for cell in _cells(figures, _strong(CLASSIFIERS[name](data)))
        ]
        for name, row in printed.items()
    }
    columns = [f"{c}, {TITLES[data]}" for data in _BOTH for c in ("test", "strong", "worst case")]
    return Table("Test images and strong adversaries: accuracy, %", columns, dict(rows))


def _table_3() -> Table:
    printed = {
        "F(1)": ("paper-cifar10", 81.23, 19),
        "ResNet-18": ("resnet18", 80.64, 9),
        "VGG-19": ("vgg19", 78.92, 12),
    }
    rows = {
        name: _cells(figures, _strong((PaperNetwork(CIFAR, architecture, "adversarial"), "output")))
        for name, (architecture, *figures) in printed.items()
    }
    return Table(
        "Three networks on CIFAR-10: accuracy, %", ("test", "strong", "worst case"), dict(rows)
    )


def _random(
    title: str,
    names: Sequence[str],
    ask: Callable[[Classifier], list[Metric]],
    printed: dict[str, Sequence[float]],
) -> Table:
    rows = {
        name: _cells(row, [metric for data in _BOTH for metric in ask(CLASSIFIERS[name](data))])
        for name, row in printed.items()
    }
    return Table(title, [f"{name}, {TITLES[data]}" for data in _BOTH for name in names], dict(rows))


def _table_12() -> Table:
    quoted = {"ADV": 57.1, "TRADES": 54.7, "MMA": 62.7, "FOAR": 67.7, "SOAR": 44.0}
    rows: dict[str, Sequence[Cell]] = {
        name: [Cell(figure, None), Cell(None, None)] for name, figure in quoted.items()
    }
    classifier, eps = CLASSIFIERS["B of F(2)"](CIFAR), 8 / 255
    pgd = Metric("adversaries", *classifier, "pgd", eps, steps=20)
    audited = worst("adversaries", classifier, eps)
    rows["B of F(2)"] = _cells([41.1], [pgd, audited])
    rows["B of F(6), masked"] = _cells([20], [replace(pgd, attack="pgd+mask"), audited])
    return Table("CIFAR-10 at ε = 8/255: adversaries, %", ("PGD-20", "worst case"), rows)


_MNIST_BIAS, _CIFAR_BIAS = (CLASSIFIERS["B of F(2)"](data) for data in _BOTH)
_MASKED = ("pgd+mask", "jsma+mask")

TABLES = {
    "table-1": _table_1(),
    "table-2": _table_2(),
    "table-3": _table_3(),
    "table-4": _attacked("PGD and JSMA along F's gradient", MNIST, "pgd", "jsma", {
        "F(1)": (3, 17, 55, 55, 79, 87),
        "F(2)": (4, 22, 77, 62, 82, 90),
        "F(3)": (22, 78, 99, 75, 98, 99),
        "F(4)": (4, 15, 53, 62, 77, 88),
        "B of F(1)": (3, 14, 49, 48, 67, 92),
        "B of F(2)": (2, 6, 22, 41, 56, 79),
    }),
    "table-5": _attacked("PGD and JSMA along F's gradient", CIFAR, "pgd", "jsma", {
        "F(1)": (54, 77, 90, 72, 85, 96),
        "F(2)": (54, 72, 85, 69, 88, 97),
        "F(3)": (88, 92, 99, 89, 99, 99),
        "F(4)": (49, 73, 85, 70, 89, 97),
        "B of F(1)": (67, 70, 86, 70, 84, 91),
        "B of F(2)": (41, 58, 77, 49, 73, 84),
    }),
    "table-6": _random(
        "Random changes: flips, %",
        ("R1", "R2"),
        lambda c: [Metric("flips", *c, "noise", pixels=60), Metric("flips", *c, "noise", 0.2)],
        {
            "N1": (0.77, 1.47, 13.31, 11.81),
            "N2": (1.00, 1.02, 4.69, 2.49),
            "B of F(2)": (0.85, 1.64, 4.28, 1.67),
        },
    ),
    "table-7": _random(
        "The chance rate C(F, ρ), %",
        ("ρ = 0.1", "ρ = 0.2"),
        lambda c: [Metric("chance", *c, eps=rho) for rho in (0.1, 0.2)],
        {
            "N1": (1.00, 1.77, 5.26, 9.92),
            "N2": (0.88, 1.01, 1.84, 2.04),
            "B of F(2)": (0.72, 0.97, 1.59, 1.71),
        },
    ),
    "table-8": Table("PGD and JSMA on the masked network: adversaries, %", _COLUMNS, {
        "B of F(5), MNIST": _by_budget(_MNIST_BIAS, *_MASKED, (1, 2, 2, 2, 3, 4)),
        "B of F(6), CIFAR-10": _by_budget(_CIFAR_BIAS, *_MASKED, (19, 20, 22, 21, 22, 24)),
    }),
    "table-9": _attacked("Transfer from a surrogate", MNIST, "transfer", "transfer", {
        "F(1)": (1, 2, 18, 28, 35, 40),
        "F(3)": (6, 12, 28, 38, 45, 50),
        "F(4)": (1, 3, 21, 24, 39, 46),
        "B of F(2)": (3, 5, 13, 24, 30, 37),
    }),
    "table-10": _attacked("Transfer from a surrogate", CIFAR, "transfer", "transfer", {
        "F(1)": (22, 23, 28, 35, 36, 41),
        "F(3)": (27, 29, 36, 40, 43, 50),
        "F(4)": (21, 24, 28, 33, 39, 44),
        "B of F(2)": (21, 23, 24, 33, 36, 41),
    }),
    "table-11": Table("The correlation attack on CIFAR-10: flips, %", _COLUMNS, {
        "B of F(2)": _by_budget(
            _CIFAR_BIAS, "correlation", "correlation", (4, 11, 12, 8, 17, 21), "flips"
        ),
    }),
    "table-12": _table_12(),
}  # fmt: skip

FIGURES = {
    "figure-1": Trajectory(
        "PGD on F, for an MNIST image",
        "Most adversaries of F are not adversaries of B_F.",
        Metric("carried", _usual(MNIST, "bias"), "bias", eps=0.3, steps=30),
        most=False,
    ),
    "figure-2": Trajectory(
        "PGD on F, for a CIFAR-10 image",
        "Most adversaries of F are adversaries of B_F too.",
        Metric("carried", _usual(CIFAR, "bias"), "bias", eps=0.1, steps=10),
    ),
    "figure-3": Trajectory(
        "The correlation attack, for an MNIST image",
        "For most images, the bias part's lead falls as the linear part's rises.",
        Metric("opposed", *_MNIST_BIAS, eps=0.3, steps=30),
    ),
}
