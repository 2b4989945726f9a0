"""Runs each kernel alone, on a backend and on `cpu`, and compares every residue.

The kernels run in a child process that notes each case before it starts, so that a crash or a hang
is named too.
"""

import json
import os
import signal
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cipherbench._engine import Polys, Unavailable
from cipherbench.conformance.calls import KERNELS, Call, Operand, Planned
from cipherbench.conformance.outcome import CheckResult
from cipherbench.conformance.rings import Ring, rings
from cipherbench.errors import CannotMeasure
from cipherbench.fhe.encrypted import EngineEvaluator
from cipherbench.fhe.security import InsecureParameters
from cipherbench.host import machine
from cipherbench.measure.cleanup import MARKER, cell_folder
from cipherbench.parameters.hypercube import units
from cipherbench.variants import Variant, find_variant

Residues = NDArray[np.uint64]
_FILLS = {
    "random": "random operands",
    "extreme": "operands of 0, 1, q / 2 and q - 1, as strided views",
    "largest": "operands of q - 1",
}


def _operands(arguments: list[Any]) -> Iterator[Operand]:
    for x in arguments:
        yield from _operands(x) if isinstance(x, list) else [x] * isinstance(x, Operand)


@dataclass(frozen=True)
class _Case:
    kernel: str
    ring: Ring
    level: int
    call: Call
    fill: str

    def __str__(self) -> str:
        where = f"ring {self.ring.name!r} (m = {self.ring.parameters.order}), level {self.level}"
        return "; ".join(filter(None, [self.call.form, where, _FILLS[self.fill]]))

    @property
    def operands(self) -> list[Operand]:
        return list(dict.fromkeys(_operands(list(self.call.arguments))))

    def is_strided(self, x: Operand) -> bool:
        """If so it is every other polynomial of an allocation, and lacks its first limb."""
        whole = x.name == "key" or (x is self.operands[0] and not KERNELS[self.kernel].primitive)
        return self.fill == "extreme" and not whole

    def allocation(self, x: Operand) -> tuple[tuple[int, ...], int]:
        if not self.is_strided(x):
            return x.basis, x.count
        spare = [i for i in range(len(self.ring.parameters.primes)) if i not in x.basis]
        return (*spare[:1], *x.basis), 2 * x.count

    def view(self, x: Operand, whole: NDArray[Any]) -> NDArray[Any]:
        return whole[1::2, -len(x.basis) :] if self.is_strided(x) else whole

    def contents(self) -> dict[Operand, Residues]:
        """Of each allocation before the call. The result's are random, so none passes unwritten."""
        primes, generator, found = self.ring.primes, np.random.default_rng(self.level), {}
        for x in self.operands:
            basis, count = self.allocation(x)
            q = np.array([primes[i] for i in basis], np.uint64)[:, None]
            shape = (count, len(basis), self.ring.parameters.limb_size)
            if self.fill == "random" or x.name == "out":
                found[x] = generator.integers(0, q, shape, np.uint64)
            else:
                edges = np.hstack([q - 1, q - 2, q // 2, q // 2 + 1, 0 * q, 0 * q + 1])
                choice = generator.integers(0, 1 if self.fill == "largest" else 6, shape)
                found[x] = edges[np.arange(len(basis))[:, None], choice]
        return found

    def run(self, on: EngineEvaluator, before: dict[Operand, Residues]) -> dict[Operand, Residues]:
        backend = on.engine.backend
        stored = {x: on.engine.upload(before[x], self.allocation(x)[0]) for x in before}

        def argument(x: Any) -> Any:
            if isinstance(x, Operand):
                whole: Polys = stored[x]
                return whole.part(1, 2).on(x.basis) if self.is_strided(x) else whole
            if isinstance(x, Planned):
                plan = getattr(backend.planner, x.kind)(
                    *filter(None, (x.basis, x.special, x.target))
                )
                return reduce(getattr, x.members, plan)
            return list(map(argument, x)) if isinstance(x, list) else x

        getattr(backend, self.kernel)(*map(argument, self.call.arguments))
        return {x: on.download(whole) for x, whole in stored.items()}

    def difference(self, backend: EngineEvaluator, reference: EngineEvaluator) -> str:
        before, p, out = self.contents(), self.ring.parameters, self.operands[0]
        expected, found = self.run(reference, before), self.run(backend, before)
        meaningful = np.arange(p.limb_size) < p.terms
        if KERNELS[self.kernel].evaluations and not p.is_power_of_two:
            meaningful = np.isin(np.arange(p.limb_size), units(p.order))
        ours, right = self.view(out, found[out]), self.view(out, expected[out])
        if (wrong := (ours != right) & meaningful).any():
            poly, limb, position = at = np.unravel_index(np.argmax(wrong), wrong.shape)
            q = self.ring.primes[out.basis[limb]]
            given = (
                f"{x.name} = {self.view(x, before[x])[poly, limb, position]}"
                for x in self.operands
                if x.name != "out" and (x.basis, x.count) == (out.basis, out.count)
            )
            operands = ", ".join(given)
            return (
                f"Polynomial {poly}, limb {limb} (q = {q},"
                f" {q.bit_length()} bits), position {position} is {ours[at]},"
                f" and cpu gives {right[at]}.{f' There {operands}.' * bool(operands)}"
                f" {wrong.sum()} of {wrong.size} values differ."
            )
        ours[:] = self.view(out, before[out])
        for x in [out] if KERNELS[self.kernel].spends_operand else self.operands:
            if not np.array_equal(found[x], before[x]):
                return (
                    f"It wrote {'outside its result' if x is out else f'to its operand {x.name}'}."
                )
        return ""


def _cases(kernel: str, ring: Ring) -> Iterator[_Case]:
    fills = list(_FILLS) if ring.thorough else ["extreme"]
    applies = KERNELS[kernel].klss == bool(ring.recipe and ring.recipe.klss)
    applies &= bool(ring.parameters.special) or not KERNELS[kernel].special
    for level in ring.levels if applies else ():
        for call in KERNELS[kernel].calls(ring.parameters, level):
            # The fills take turns below the top level, where the shapes are what differs.
            chosen = fills if level == ring.levels[-1] else [fills[level % len(fills)]]
            yield from (_Case(kernel, ring, level, call, fill) for fill in chosen)


def _compare(
    request: dict[str, Any], starting: Callable[[str, str], None]
) -> Iterator[CheckResult]:
    pairs, threads = [], min(machine.threads(), 4)
    for ring in (ring for ring in rings() if ring.parameters.scheme in request["schemes"]):
        starting("constructor", f"ring {ring.name!r}")
        p, recipe = ring.parameters, ring.recipe
        try:
            backend = EngineEvaluator(
                p, Path(request["library"]), request["options"], threads=threads, recipe=recipe
            )
        except CannotMeasure as error:
            yield CheckResult(f"ring {ring.name!r}", "skipped", 0, str(error))
            continue
        cpu = find_variant("cpu")
        plain = cpu.with_defaults({"simd": "portable", "fuse": "false"})
        pairs.append(
            (ring, backend, EngineEvaluator(p, cpu.library_path(), plain, threads=1, recipe=recipe))
        )
    for kernel in request["kernels"] if pairs else ():
        passed, declined = 0, ""
        for ring, backend, reference in pairs:
            for case in _cases(kernel, ring):
                starting(kernel, str(case))
                try:
                    difference = case.difference(backend, reference)
                except Unavailable as error:
                    declined = f"some cases are declined: {error}"
                    continue
                if difference:
                    yield CheckResult(kernel, "wrong", passed, f"{case}. {difference}")
                    return
                passed += 1
        unused = "" if passed else "none of the variant's schemes and rings calls it"
        yield CheckResult(kernel, "ok" if passed else "skipped", passed, declined or unused)


def check_kernels(
    variant: Variant,
    library: Path,
    options: Mapping[str, str],
    kernels: Sequence[str],
    timeout_s: float,
) -> list[CheckResult]:
    """The outcomes up to the first kernel that differs, crashes or hangs."""
    hybrid = {**options, "klss": "false"}  # Each ring has its own recipe.
    request = {"library": str(library), "options": hybrid, "schemes": variant.schemes}
    with cell_folder() as folder:
        journal = folder / "journal"
        journal.touch()
        command = [sys.executable, "-P", "-m", __name__, str(journal)]
        try:
            done = subprocess.run(
                command,
                input=json.dumps(request | {"kernels": list(kernels)}),
                env=os.environ | {MARKER: str(folder)},
                stderr=subprocess.PIPE,
                errors="replace",
                timeout=timeout_s,
            )
            code, last = done.returncode, done.stderr.strip().splitlines()[-1:]
            ending = f"exit status {code}" if code > 0 else signal.strsignal(-code) if code else ""
            failure = ": ".join([ending, *last]) if ending else ""
        except subprocess.TimeoutExpired:
            failure = f"still running when the {timeout_s:.0f} s for all kernels were spent"
        notes = [json.loads(line) for line in journal.read_text().splitlines()]
    outcomes = [CheckResult(*note["outcome"]) for note in notes if "outcome" in note]
    if failure:
        subject, case = [("start", ""), *(n["starting"] for n in notes if "starting" in n)][-1]
        outcomes.append(CheckResult(subject, "failed", 0, f"{case}. {failure}".lstrip(". ")))
    return outcomes


if __name__ == "__main__":
    warnings.simplefilter("ignore", InsecureParameters)  # Or a crash would quote it.
    with Path(sys.argv[1]).open("w", buffering=1) as notes:

        def _note(**entry: object) -> None:
            print(json.dumps(entry), file=notes)

        for outcome in _compare(json.load(sys.stdin), lambda *case: _note(starting=case)):
            _note(outcome=outcome)
