"""Compiles Coq files in a private folder, through a cache that is keyed by their content."""

import errno
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from threading import Event

from theorems.claims import COQ_NAME
from theorems.errors import InputError, RelubiasError
from theorems.files import cache_folder, digest, read_text, reading, write_atomically

if sys.platform == "linux":
    import resource

PROOFS = Path(__file__).parents[1] / "coq"
INSTALL = "apt-get install --no-install-recommends coq libcoq-coquelicot"
# Modules are named as in Coq: the toolkit's are Relubias.X, and a user's are User.X.
OURS, THEIRS = "Relubias", "User"
SPEC = f"{OURS}.Spec"
# The files that a reader trusts. No check stands behind them, so they are built from their text.
TRUSTED = (SPEC, f"{OURS}.LeakSpec", f"{OURS}.FiniteSpec")
LOAD_PATH = ("-Q", OURS, OURS, "-R", THEIRS, THEIRS)
_SECONDS_FOR_OURS, _SECONDS_FOR_THEIRS = 1800, 120
# For this process only: the trusted files that it has built, and the installations that it knows.
_BUILT_HERE: dict[str, bytes] = {}
_INSTALLATIONS: dict[str, str] = {}

Progress = Callable[[str], None]


class Unavailable(RelubiasError):
    """Coq cannot run here, or cannot build the toolkit's files. That says nothing of any proof."""


class Refused(RelubiasError):
    """Coq ran, and did not accept a proof."""


def quiet(message: str) -> None:
    """Shows no progress."""


def which_coq() -> str:
    """A key for what this process remembers of Coq. It changes when Coq is replaced."""
    coqc = shutil.which("coqc")
    return digest(coqc, coqc and os.stat(coqc).st_ctime_ns, os.environ.get("COQPATH"))


def sources_for(file: Path | None) -> dict[str, Path]:
    """The toolkit's modules, with a user's file and those beside it, which it may require."""
    found = {f"{OURS}.{path.stem}": path for path in sorted(PROOFS.glob("*.v"))}
    if file is not None:
        if not file.is_file():
            raise InputError(f"there is no Coq file {file}")
        beside = (p for p in file.parent.glob("*.v") if re.fullmatch(COQ_NAME, p.stem))
        found |= {module_of(path): path for path in (*sorted(filter(Path.is_file, beside)), file)}
    return found


def module_of(file: Path) -> str:
    return f"{THEIRS}.{file.stem if re.fullmatch(COQ_NAME, file.stem) else 'Main_file'}"


def seconds_allowed() -> int:
    """For each run of Coq on a user's file."""
    given = os.environ.get("RELUBIAS_COQ_SECONDS") or str(_SECONDS_FOR_THEIRS)
    if not (given.isascii() and given.isdigit() and 0 < int(given) <= 10**6):
        raise InputError(f"RELUBIAS_COQ_SECONDS must be from 1 to 1000000 seconds, not {given!r}")
    return int(given)


class BuildFolder:
    """A folder in which modules are built. Runs share nothing but whole entries of the cache."""

    def __init__(
        self, folder: Path, sources: Mapping[str, Path], progress: Progress, stop: Event
    ) -> None:
        self.folder, self._sources, self._progress, self._stop = folder, sources, progress, stop
        self._built: dict[str, str] = {}
        for program in ("coqc", "coqdep", "coqchk"):
            if shutil.which(program) is None:
                raise Unavailable(f"{program} was not found; `{INSTALL}` installs it")
        for library in (OURS, THEIRS):
            (folder / library).mkdir()
        self._requires: dict[str, list[str]] = {}
        for module, path in sources.items():
            with suppress(OSError):  # it is reported below, if it is needed
                shutil.copyfile(path, folder / _file(module))
        self._installation = self._identify_installation()

    def run(self, program: str, *arguments: str, users: bool = False) -> str:
        """What the program prints. Only an error that Coq itself reports is a refusal."""
        seconds = seconds_allowed() if users else _SECONDS_FOR_OURS
        command = [program, *LOAD_PATH, *arguments]
        try:
            status, printed = _run(command, self.folder, seconds, self._stop)
        except subprocess.TimeoutExpired:
            stopped = f"{program} was stopped after {seconds} s"
            if users:
                raise Refused(f"{stopped}, which RELUBIAS_COQ_SECONDS can raise") from None
            raise Unavailable(stopped) from None
        except OSError as cause:
            if cause.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise Unavailable(f"{program} cannot be run: {cause.strerror}") from None
        if status == 0:
            return printed
        if status < 0 or "Error" not in printed:
            raise Unavailable(f"{program} ended with status {status}")
        raise Refused(self._error_in(printed))

    def compile(self, file: str, users: bool = False) -> str:
        return self.run("coqc", "-q", "-noglob", "-w", "-all", file, users=users)

    def build(self, modules: Iterable[str]) -> dict[str, str]:
        """Builds the modules and what they require, and nothing else. Returns each one's digest."""
        needed = self._with_requirements(modules)
        order = TopologicalSorter({module: self._requires[module] for module in needed})
        try:
            order.prepare()
        except CycleError as cause:
            raise Refused(f"these files require each other: {' → '.join(cause.args[1])}") from None
        running: dict[Future[None], str] = {}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            while order.is_active():
                running |= {pool.submit(self._build, ready): ready for ready in order.get_ready()}
                for built in wait(running, return_when=FIRST_COMPLETED).done:
                    built.result()
                    order.done(running.pop(built))
        return {module: self._built[module] for module in needed}

    def _build(self, module: str) -> None:
        if module in self._built:
            return
        source = self.folder / _file(module)
        compiled = source.with_suffix(".vo")
        inputs = [self._built[required] for required in self._requires[module]]
        key = digest(self._installation, module, inputs, source.read_bytes())
        entry = cache_folder() / "coq" / f"{key}.vo"
        cacheable = module not in TRUSTED
        if content := _cached(entry, key) if cacheable else _BUILT_HERE.get(key):
            compiled.write_bytes(content)
        else:
            self._progress(f"building {self._sources[module].name}")
            try:
                self.compile(_file(module), users=module.startswith(THEIRS))
            except Refused as cause:
                if module.startswith(OURS):
                    raise Unavailable(f"this Coq cannot build the proofs: {cause}") from None
                raise Refused(_naming(self._sources[module], cause)) from None
            content = compiled.read_bytes()
            if cacheable:
                with suppress(InputError):  # a cache that cannot be written only costs time
                    write_atomically(entry, digest(key, content).encode() + content)
            else:
                _BUILT_HERE[key] = content
        self._built[module] = digest(content)

    def _with_requirements(self, modules: Iterable[str]) -> list[str]:
        needed: dict[str, None] = {}
        fresh = list(dict.fromkeys(modules))
        while fresh:
            needed |= dict.fromkeys(fresh)
            self._read_requirements([module for module in fresh if module not in self._requires])
            fresh = sorted({r for module in fresh for r in self._requires[module]} - set(needed))
        return list(needed)

    def _read_requirements(self, modules: list[str]) -> None:
        """A user's files are read one by one, so that a fault in one hides nothing of another."""
        theirs = [module for module in modules if module.startswith(THEIRS)]
        for module in theirs:  # Coq reads only UTF-8
            with reading(path := self._sources[module]):
                (self.folder / _file(module)).write_bytes(read_text(path).encode())
        self._requires |= {module: [] for module in modules}
        ours = [module for module in modules if module not in theirs]
        for group in filter(None, [ours, *([module] for module in theirs)]):
            with suppress(Refused):  # if coqdep cannot read a file, coqc will say why
                for line in self.run("coqdep", *map(_file, group)).splitlines():
                    found = re.findall(rf"\b({OURS}|{THEIRS})/({COQ_NAME})\.vo\b", line)
                    names = [".".join(parts) for parts in found]
                    if names and names[0] in group:
                        self._requires[names[0]] = sorted(set(names) - {names[0]})

    def _identify_installation(self) -> str:
        """A compiled file records Coq's version, and a digest of each library that it loads."""
        if (key := which_coq()) not in _INSTALLATIONS:
            (self.folder / "Probe.v").write_text("From Coquelicot Require AutoDerive.\n")
            try:
                self.compile("Probe.v")
                _INSTALLATIONS[key] = digest((self.folder / "Probe.vo").read_bytes())
            except (Refused, FileNotFoundError):
                raise Unavailable(f"Coq cannot load Coquelicot; `{INSTALL}` installs it") from None
        return _INSTALLATIONS[key]

    def _error_in(self, printed: str) -> str:
        """Coq's last complaint on one line, with the file under the name that its owner knows."""
        place = [*re.finditer(r'File "(?:\./)?(.*?)\.v", line (\d+).*\n(?=Error)', printed)]
        message = printed[place[-1].end() if place else 0 :].partition("Error")[2].lstrip(": \n")
        message = " ".join(message.split())
        message = message if len(message) <= 600 else f"{message[:200]} … {message[-400:]}"
        path = place and self._sources.get(place[-1][1].replace("/", "."))
        return f"{path}, line {place[-1][2]}: {message}" if path else message


def _file(module: str) -> str:
    return module.replace(".", "/") + ".v"


def _naming(path: Path, cause: Exception) -> str:
    return str(cause) if str(cause).startswith(str(path)) else f"{path}: {cause}"


def _cached(entry: Path, key: str) -> bytes | None:
    """An entry starts with a digest that takes in its key, so a misplaced one shows as damaged."""
    try:
        stored = entry.read_bytes()
    except OSError:
        return None
    return stored[64:] if stored[:64] == digest(key, stored[64:]).encode() else None


def _run(command: list[str], folder: Path, seconds: int, stop: Event) -> tuple[int, str]:
    """Output goes to a file, since a tactic that loops may print without end."""
    with (
        tempfile.TemporaryFile(dir=folder) as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            if sys.platform == "linux":  # so that it also ends if this process is killed
                with suppress(OSError):
                    resource.prlimit(process.pid, resource.RLIMIT_CPU, (seconds + 5, seconds + 5))
            deadline = time.monotonic() + seconds
            while (status := process.poll()) is None:
                if stop.wait(0.01):
                    raise CancelledError
                if time.monotonic() > deadline:
                    raise subprocess.TimeoutExpired(command, seconds)
        finally:
            process.kill()
        if status and shutil.disk_usage(folder).free < 2**20:  # which is no fault of the proof
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        log.seek(max(0, log.seek(0, os.SEEK_END) - 2**20))
        return status, log.read().decode(errors="replace")
