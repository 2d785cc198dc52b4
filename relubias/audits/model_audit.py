"""The audit of one model on one data set: F beside B_F, with a mask and a surrogate of its own."""

import io
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from montecarlo.laws import Law
from montecarlo.robust_accuracy import (
    CONFIDENCE,
    AuditRow,
    fit_surrogate,
    proportion,
    sample_images,
)
from relubias.audits.audit_report import AuditReport, HeadAudit
from relubias.figures.audit_figures import save_accuracy_figure, save_image_grid
from relubias.text.json_output import stored_json
from theorems import files
from theorems.errors import InputError, RelubiasWarning, UnsupportedModelError, unknown_name
from torch_impl.attacks.audits import Audit, attack_images, check_attack, suitable, verifier_for
from torch_impl.attacks.budgets import Budget
from torch_impl.attacks.catalogue import AUDIT_ORDER, BUILT_IN, audit_attacks
from torch_impl.attacks.defender import Defender
from torch_impl.attacks.protocol import Access
from torch_impl.data import Data
from torch_impl.runtime.ranges import spelled

FILES = ("audit.json", "accuracy.png", "images.png", "adversarial.npz")


class ModelAudit:
    """`names` may hold attacks that suit only one of the `heads`."""

    def __init__(
        self,
        model: nn.Module,
        data: Data,
        *,
        budgets: Sequence[Budget],
        heads: Sequence[str],
        names: Sequence[str] | None,
        law: Law,
        images: int,
        alone: int,
        seed: int,
        skip_certified: bool = False,
    ) -> None:
        like = next(model.parameters(), data.test.x)
        chosen = sample_images(data.test, images, seed)
        self._x, self._y = chosen.x.to(like), chosen.y.to(like.device)
        self._model, self._data, self._budgets = model, data, budgets
        self._law, self._seed, self._alone = law, seed, min(alone, len(chosen.y))
        self._defenders = self._open(heads)
        self._order = AUDIT_ORDER if names is None else audit_attacks(names)
        self._plans = {
            head: suitable(defender, budgets[0], self._order, with_surrogate=len(data.train.y) > 0)
            for head, defender in self._defenders.items()
        }
        for name, attack in () if names is None else self._order.items():
            if not any(name in plan for plan in self._plans.values()):
                check_attack(name, attack, list(self._defenders.values())[-1], budgets[0])
                raise InputError("the transfer attack needs training images for its surrogate")
        if not self._order:
            raise unknown_name("attack", "", BUILT_IN)
        # A head that no attack touches has no worst case to report.
        self._defenders = {h: d for h, d in self._defenders.items() if self._plans[h]}
        self._skip_certified = skip_certified
        self._verifiers = {
            head: verifier_for(defender, self._x, budgets, required=skip_certified)
            for head, defender in self._defenders.items()
        }
        self.rounds = len(budgets) * sum(map(len, self._plans.values()))
        self._results: dict[str, list[Audit]] = {}

    def _open(self, heads: Sequence[str]) -> dict[str, Defender]:
        found = {"output": Defender(self._model, self._x, "output")}
        if "bias" in heads:
            try:
                found["bias"] = Defender(self._model, self._x, "bias", self._law, seed=self._seed)
            except UnsupportedModelError as cause:
                if "output" not in heads:
                    raise
                warnings.warn(f"{cause}; only F is audited", RelubiasWarning, stacklevel=1)
        return {head: defender for head, defender in found.items() if head in heads}

    def run(self, advance: Callable[[str, str], None]) -> None:
        for head, defender in self._defenders.items():
            if any(attack.access is Access.SURROGATE for attack in self._plans[head].values()):
                defender.use(
                    fit_surrogate(
                        self._model,
                        head,
                        self._data.train,
                        self._seed,
                        bounds=self._budgets[0].bounds,
                    )
                )
            self._results[head] = attack_images(
                defender,
                self._x,
                self._y,
                self._budgets,
                self._plans[head],
                seed=self._seed,
                alone=self._alone,
                advance=partial(advance, head),
                verifier=self._verifiers[head],
                skip_certified=self._skip_certified,
            )

    def report(self, model_name: str, data_name: str) -> AuditReport:
        heads = {
            head: HeadAudit(
                clean=proportion(results[0].correct),
                clean_alone=proportion(results[0].correct[: self._alone]),
                rows=[AuditRow.of(result, self._alone) for result in results],
            )
            for head, results in self._results.items()
        }
        return AuditReport(
            model=model_name,
            data=data_name,
            bounds=spelled(self._budgets[0].bounds),
            seed=self._seed,
            confidence=CONFIDENCE,
            images=len(self._y),
            alone=self._alone,
            mask=repr(self._law),
            attacks=[n for n in self._order if any(n in plan for plan in self._plans.values())],
            heads=heads,
        )

    def save(self, folder: Path, report: AuditReport, with_images: bool) -> list[Path]:
        *paths, archive = (folder / name for name in FILES)
        files.write_atomically(paths[0], stored_json(report))
        save_accuracy_figure(report, paths[1])
        shown = self._first_fallen()
        labels = {
            head: [self._labels(head, result.adversarial[shown]) for result in results]
            for head, results in self._results.items()
        }
        save_image_grid(
            self._x, self._y, shown, self._results, labels, self._data.classes, paths[2]
        )
        if with_images:
            paths.append(archive)
            files.write_atomically(archive, self._archive())
        return paths

    def _first_fallen(self, count: int = 10) -> Tensor:
        """Those that every head gets right when clean come first, and of them those that fell."""
        priority = sum(
            3 * r[-1].correct.long() - r[-1].robust.long() for r in self._results.values()
        )
        return torch.as_tensor(priority).argsort(descending=True, stable=True)[:count]

    def _labels(self, head: str, x: Tensor) -> list[int]:
        return self._defenders[head].scores(x).argmax(1).tolist()

    def _archive(self) -> bytes:
        arrays: dict[str, Any] = {"x": self._x, "y": self._y}
        for head, results in self._results.items():
            arrays[f"{head}_adversarial"] = torch.stack([r.adversarial for r in results])
            arrays[f"{head}_robust"] = torch.stack([r.robust for r in results])
            arrays[f"{head}_correct"] = results[0].correct
            if proved := [r.certified for r in results if r.certified is not None]:
                arrays[f"{head}_certified"] = torch.stack(proved)
        arrays = {name: tensor.cpu().numpy() for name, tensor in arrays.items()}
        if (norm := self._budgets[0].norm) == "l2":
            arrays["norm"] = 2
        arrays["pixels" if norm == "l0" else "eps"] = [budget.size for budget in self._budgets]
        arrays["bounds"] = self._budgets[0].bounds
        content = io.BytesIO()
        np.savez_compressed(content, format=files.FORMAT, **arrays)
        return content.getvalue()
