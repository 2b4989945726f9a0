"""The tracing backend's counts, against a base's or a file's. Any rise is a regression."""

import json
from pathlib import Path
from typing import Literal

from pydantic import NonNegativeInt

from cipherbench.errors import BadInput, CannotMeasure, NoiseExhausted
from cipherbench.files import MIB, Strict, read_text, validate, write_atomically
from cipherbench.gate import probe
from cipherbench.gate.declaration import GatePlan
from cipherbench.gate.findings import GateFinding, GateVerdict
from cipherbench.gate.revisions import Revision, question
from cipherbench.measure.job import Job
from cipherbench_kit import Json

_HEADLINE = ("key_switches", "transforms", "bytes_moved")


class CountsFile(Strict):
    format: Literal[1] = 1
    counts: dict[str, dict[str, NonNegativeInt]]


def read_json(path: Path, limit: int) -> object:
    try:
        return json.loads(read_text(path, limit))
    except (json.JSONDecodeError, RecursionError) as error:
        raise BadInput(f"{path}: not valid JSON: {error}") from None


def _of_head(jobs: dict[str, Job]) -> Json:
    return {name: probe.answer(question(job)) for name, job in jobs.items()}


def _compare(name: str, base: Json, head: Json, if_absent: GateVerdict) -> GateFinding:
    if "obstacle" in head:
        wrong = head["exit_code"] == NoiseExhausted.exit_code
        return GateFinding(
            name, "counts", GateVerdict.WRONG if wrong else GateVerdict.FAILED, head["obstacle"]
        )
    if "obstacle" in base:
        return GateFinding(name, "counts", if_absent, f"base: {base['obstacle']}")
    old, new = base["counts"], head["counts"]
    for side, counts in (("base", old), ("head", new)):
        if lacking := [key for key in _HEADLINE if key not in counts]:
            return GateFinding(
                name, "counts", GateVerdict.FAILED, f"{side}: there is no {lacking[0]}"
            )
    changed = [key for key in old if key in new and new[key] != old[key]]
    notes = [f"{key} {old[key]} to {new[key]}" for key in changed]
    verdict = (
        GateVerdict.REGRESSION if any(new[key] > old[key] for key in changed) else GateVerdict.PASS
    )
    return GateFinding(name, "counts", verdict, ", ".join(notes) or "unchanged")


def against_base(plan: GatePlan, base: Revision) -> list[GateFinding]:
    """In a user's repository both sides have one engine, so only its workloads can differ."""
    jobs = {name: job for name, job in plan.counted.items() if base.site or base.own_workload(job)}
    theirs = base.ask({name: base.question(job) for name, job in jobs.items()}) if jobs else {}
    return [_compare(k, theirs[k], ours, GateVerdict.MISSING) for k, ours in _of_head(jobs).items()]


def against_file(plan: GatePlan, path: Path) -> list[GateFinding]:
    if not path.exists():
        raise BadInput(f"{path}: no such file; --update writes it")
    stored = validate(CountsFile, read_json(path, MIB), path).counts
    absent = {"obstacle": f"not in {path.name}; --update adds it"}
    return [
        _compare(
            name, {"counts": stored[name]} if name in stored else absent, ours, GateVerdict.FAILED
        )
        for name, ours in _of_head(plan.counted).items()
    ]


def update_file(plan: GatePlan, path: Path) -> None:
    """Raises CannotMeasure, and leaves the file alone, if anything cannot be counted."""
    if path.exists():  # A slip of the hand must not replace some other file.
        validate(CountsFile, read_json(path, MIB), path)
    answers = _of_head(plan.counted)
    for name, answer in answers.items():
        if "obstacle" in answer:
            raise CannotMeasure(f"{name}: {answer['obstacle']}")
    counts = CountsFile(counts={name: answer["counts"] for name, answer in answers.items()})
    write_atomically(path, counts.model_dump_json(indent=1) + "\n")
