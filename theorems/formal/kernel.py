"""Has Coq's kernel check that a theorem proves a statement, from the four allowed axioms alone.

Compiled proofs may come from the cache. The trusted files and these checks never do.
"""

import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from theorems.errors import InputError, unknown_name
from theorems.evidence import KernelStatus
from theorems.files import digest
from theorems.formal.building import (
    OURS,
    SPEC,
    THEIRS,
    TRUSTED,
    BuildFolder,
    Progress,
    Refused,
    Unavailable,
    module_of,
    quiet,
    sources_for,
    which_coq,
)

# The axioms of the standard library's real numbers.
AXIOMS = (
    "ClassicalDedekindReals.sig_forall_dec",
    "ClassicalDedekindReals.sig_not_dec",
    "Classical_Prop.classic",
    "FunctionalExtensionality.functional_extensionality_dep",
)
_UNSAFE = ("type-in-type", "unsafe (co)fixpoints", "positivity is assumed")
_OTHER_WORDS = "its statement is not that of this claim"
# Left to itself, Coq takes minutes to unfold two statements that differ.
_SAME_WORDS = f"""Ltac same_words name claim theorem :=
  let wanted := eval cbv beta zeta delta [name] in claim in
  let stated := type of theorem in let stated := eval cbv beta zeta in stated in
  tryif constr_eq wanted stated then exact theorem else fail "{_OTHER_WORDS}"."""


@dataclass(frozen=True)
class Word:
    """A name in a statement that a user's file defines."""

    name: str
    type: str
    file: Path


@dataclass(frozen=True)
class Goal:
    """`theorem`, in `file` or among the toolkit's own, must have the type `statement`."""

    statement: str
    theorem: str
    file: Path | None = None
    words: tuple[Word, ...] = ()


@dataclass(frozen=True)
class KernelAnswer:
    status: KernelStatus
    reason: str = ""


# For this process only, and by the content of every file that could matter.
_ANSWERS: dict[tuple[Goal, str], KernelAnswer] = {}
_SOUND_FILES: set[str] = set()


def check(
    goals: Iterable[Goal], progress: Progress = quiet, meanwhile: Callable[[], object] = tuple
) -> dict[Goal, KernelAnswer]:
    """Coq works in the background while `meanwhile` runs, and stops if that fails."""
    by_file = defaultdict(list)
    for goal in dict.fromkeys(goals):
        by_file[goal.file].append(goal)
    groups, stop = [(group, sources_for(file)) for file, group in by_file.items()], Event()
    with ThreadPoolExecutor(1) as pool:
        try:
            answers = pool.submit(_check_groups, groups, progress, stop)
            meanwhile()
            return answers.result()
        finally:
            stop.set()


def _check_groups(
    groups: Iterable[tuple[list[Goal], Mapping[str, Path]]], progress: Progress, stop: Event
) -> dict[Goal, KernelAnswer]:
    """Goals are checked together where they can be, since loading Coq takes most of the time."""
    answers: dict[Goal, KernelAnswer] = {}
    for group, sources in groups:
        state = digest(which_coq(), *(digest(p.read_bytes()) for p in sources.values()))
        if fresh := [goal for goal in group if (goal, state) not in _ANSWERS]:
            found = _check_in_workspace(fresh, sources, progress, stop)
            _ANSWERS.update({(goal, state): answer for goal, answer in found.items()})
        answers |= {goal: _ANSWERS[goal, state] for goal in group}
    return answers


def module_with(theorem: str, file: Path | None) -> str:
    if file is not None:
        return module_of(file)
    modules = {
        name: module
        for module, path in sources_for(None).items()
        for name in re.findall(r"^(?:Theorem|Example) (\w+)", path.read_text("utf-8"), re.M)
    }
    if theorem not in modules:
        raise unknown_name("Coq theorem", theorem, modules, "name its file if it is your own")
    return modules[theorem]


def _check_in_workspace(
    goals: Sequence[Goal], sources: Mapping[str, Path], progress: Progress, stop: Event
) -> dict[Goal, KernelAnswer]:
    modules = {goal: module_with(goal.theorem, goal.file) for goal in goals}
    with tempfile.TemporaryDirectory(prefix="relubias-") as folder:
        try:
            return _rule(BuildFolder(Path(folder), sources, progress, stop), modules, progress)
        except Unavailable as cause:
            return dict.fromkeys(goals, KernelAnswer(KernelStatus.UNAVAILABLE, str(cause)))
        except OSError as cause:
            raise InputError(
                f"cannot work in the temporary folder {Path(folder).parent}: "
                f"{cause.strerror or cause}; TMPDIR chooses another"
            ) from None


def _rule(
    space: BuildFolder, modules: Mapping[Goal, str], progress: Progress
) -> dict[Goal, KernelAnswer]:
    """If the goals fail together, each half is tried, so that one fault costs one proof."""
    try:
        needed = space.build([SPEC, *_all_modules(modules)])
        progress(f"checking {len(modules)} theorem{('s' if len(modules) > 1 else '')}")
        users = any(goal.file for goal in modules)
        _check_types(space, modules, [module for module in TRUSTED if module in needed], users)
        if unread := {m: key for m, key in needed.items() if key not in _SOUND_FILES}:
            _check_files(space, list(unread), users)
            _SOUND_FILES.update(unread.values())
    except Refused as cause:
        if len(modules) == 1:
            return dict.fromkeys(modules, KernelAnswer(KernelStatus.REFUSED, str(cause)))
        pairs, middle = list(modules.items()), len(modules) // 2
        first, second = dict(pairs[:middle]), dict(pairs[middle:])
        return _rule(space, first, progress) | _rule(space, second, progress)
    return dict.fromkeys(modules, KernelAnswer(KernelStatus.ACCEPTED))


def _all_modules(modules: Mapping[Goal, str]) -> list[str]:
    defining = (module_of(word.file) for goal in modules for word in goal.words)
    return list(dict.fromkeys([*modules.values(), *defining]))


def _check_types(
    space: BuildFolder, modules: Mapping[Goal, str], trusted: Sequence[str], users: bool
) -> None:
    # The statements come first, so that no proof's file can change what their words mean.
    lines = [f"Require Import {' '.join(trusted)}.", _SAME_WORDS]
    for i, goal in enumerate(modules):
        words = "".join(f" ({word.name} : {word.type})" for word in goal.words)
        lines.append(f"Definition claim{i}{words} : Prop :=\n{goal.statement}.")
    lines += [f"Require {module}." for module in _all_modules(modules)]
    for i, (goal, module) in enumerate(modules.items()):
        claim = f"claim{i}" + "".join(f" (@{module_of(w.file)}.{w.name})" for w in goal.words)
        same = f"same_words claim{i} ({claim}) (@{module}.{goal.theorem})"
        lines.append(f"Definition proof{i} : {claim} := ltac:({same}).")
    proofs = ", ".join(f"proof{i}" for i in range(len(modules)))
    lines += [f"Definition proofs := ({proofs}).", "Print Assumptions proofs."]
    (space.folder / "Tie.v").write_text("\n".join(lines) + "\n", encoding="utf-8")
    try:
        printed = space.compile("Tie.v", users)
    except Refused as cause:
        if _OTHER_WORDS in str(cause):
            raise Refused(_OTHER_WORDS) from None
        raise
    if "Closed under the global context" not in printed and "Axioms:" not in printed:
        raise Unavailable("this Coq does not list a theorem's axioms as expected")
    entries = re.findall(r"^\S+", printed.partition("Axioms:")[2], re.M)
    if others := [name for name in entries if name not in AXIOMS]:
        raise Refused(f"it assumes or admits {_listed(others)}, beyond the reals' four axioms")


def _check_files(space: BuildFolder, modules: Sequence[str], users: bool) -> None:
    """Coq's separate checker reads each file again, and lists all that any of them assumes."""
    named = (word for module in modules for word in ("-norec", module))
    printed = space.run("coqchk", "-silent", "-o", *named, users=users)
    for heading in ("Axioms", *_UNSAFE):
        section = re.search(rf"^\* .*{re.escape(heading)}:([^*]*)", printed, re.M)
        if section is None:
            raise Unavailable("this coqchk does not list a file's assumptions as expected")
        names = section[1].replace("<none>", "").split()
        if heading != "Axioms" and names:
            raise Refused(f"a check of the kernel is switched off for {_listed(names)}")
        if ours := [name for name in names if name.startswith((f"{OURS}.", f"{THEIRS}."))]:
            raise Refused(f"a file that it rests on assumes or admits {_listed(ours)}")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(name.removeprefix(f"{THEIRS}.") for name in names[:5])
