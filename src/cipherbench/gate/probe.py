"""Asks one revision how it would run each cell, and what its tracing backend counts.

The base runs this file as a script on its own `cipherbench`, which may have no gate. So it must
use only what every released revision has.
"""

import dataclasses
import json
import sys
from pathlib import Path

from cipherbench import home
from cipherbench.errors import BadInput, CipherbenchError
from cipherbench.fhe.tracing import TracingEvaluator
from cipherbench.files import read_yaml, validate
from cipherbench.measure.worker import task_of
from cipherbench.parameters import Parameters
from cipherbench.variants import Manifest, Variant
from cipherbench.workloads import Settings, Task, find_workload
from cipherbench_kit import Json

_FAULTS = ("BuildFailed", "CardUnusable")
"""By name, since an earlier revision lacks these classes."""


class _NoVariant(BadInput):
    """This revision has no variant of that name."""


def _known(question: Json) -> Json:
    """The parameters and settings, without fields that only a later revision has."""
    if question["parameters"]["scheme"] == "lite":
        return {key: question[key] for key in ("parameters", "settings")}
    fields = {field.name for field in dataclasses.fields(Parameters)}
    names = getattr(find_workload(question["workload"]), "settings_model", Settings).model_fields
    return {
        "workload": question["workload"],
        "parameters": {k: v for k, v in question["parameters"].items() if k in fields},
        "settings": {k: v for k, v in question["settings"].items() if k in names},
    }


def _program(question: Json) -> Json:
    name, scheme = question["variant"], question["parameters"]["scheme"]
    workload = (
        question["workload"] if scheme == "lite" else find_workload(question["workload"]).name
    )
    folder = Path(question["folder"] or home.data() / "impls" / name)
    if not (path := folder / "variant.yaml").exists():
        raise _NoVariant(f"there is no variant {name}")
    variant = Variant(**dict(validate(Manifest, read_yaml(path), path)), folder=folder)
    if not variant.runs(workload, scheme):
        raise BadInput(f"{name} does not run {workload} on {scheme.upper()}")
    if hasattr(variant, "on"):
        variant = variant.on(scheme)
    try:
        command = variant.command()
    except CipherbenchError as error:
        raise type(error)(f"{name} {error}") from None
    request = _known(question) | {
        "workload": question["workload"],
        "options": variant.with_defaults(question["options"]),
        "library": str(variant.library_path()) if variant.library else None,
    }
    return {
        "command": command,
        "request": request,
        "sources": variant.sources(),
        "pauses": variant.program is None or variant.program.pauses,
    }


def _counts(question: Json) -> Json:
    workload, bare = find_workload(question["workload"]), task_of(_known(question), {})
    task = Task(bare.parameters, bare.settings, workload.seeded(bare.parameters, bare.settings))
    tracer = TracingEvaluator(task.parameters)
    counts = tracer.trace(workload.prepare(tracer, task)).counts
    return {"counts": {name: int(count) for name, count in counts.items()}}


def answer(question: Json) -> Json:
    try:
        return _program(question) if "variant" in question else _counts(question)
    except CipherbenchError as error:
        return {
            "obstacle": str(error),
            "exit_code": error.exit_code,
            "is_broken": type(error).__name__ in _FAULTS,
            "is_absent": isinstance(error, _NoVariant),
        }


if __name__ == "__main__":
    exchanged = Path(sys.argv[1])
    answers = {name: answer(asked) for name, asked in json.loads(exchanged.read_bytes()).items()}
    ours = [module for name, module in sys.modules.items() if name.split(".")[0] == "cipherbench"]
    exchanged.write_text(json.dumps({"answers": answers, "files": [m.__file__ for m in ours]}))
