"""`run`."""

import json
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from cipherbench.circuits.precision import DIGITS
from cipherbench.cli import flags, profiles
from cipherbench.errors import BadInput
from cipherbench.files import outputs
from cipherbench.measure.containers import images
from cipherbench.measure.job import Job, make_job
from cipherbench.measure.job.application import ApplicationJob
from cipherbench.measure.lock import exclusive
from cipherbench.measure.runner import Outcome, measure
from cipherbench.records import KEY_SIZES, Effective, Record, TfheEffective
from cipherbench.store import Store, local_store
from cipherbench.tables import figures, microseconds
from cipherbench.variants import Value, all_variants, find_variant
from cipherbench.workflow import outcomes
from cipherbench.workloads.applications.img_col import ImgCol

_SHOWN_VALUES = 8


def say(text: str) -> None:
    print(text, flush=True)


def parse_pairs(pairs: Iterable[str]) -> dict[str, Value]:
    parsed: dict[str, Value] = {}
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not (key and equals):
            raise BadInput(f"--set {pair}: must have the form KEY=VALUE")
        parsed[key] = value
    return parsed


def parse_entrant(text: str) -> tuple[str, dict[str, Value]]:
    """The name and the options in `VARIANT[:KEY=VALUE,...]`. A value may list numbers."""
    name, _, own = (text, "", "") if text in all_variants() else text.partition(":")
    return name, parse_pairs(filter(None, re.split(",(?![0-9])", own)))


def measure_now(store: Store, job: Job, arguments: Namespace) -> Outcome:
    store.records_folder.mkdir(parents=True, exist_ok=True)
    with exclusive(job.variant.device, cards=job.cards):
        outcome = measure(job, arguments.scale, arguments.timeout, store.profiles_folder)
    record = store.keep(outcome.record)
    return Outcome(record, outcome.output if record.ok else None)


def _refreshed(counters: dict[str, float]) -> str:
    words = {
        "bootstraps": "bootstraps: {:g}",
        "levels_left": "levels left: {:g}",
        "sparse_weight": "sparse secret of weight {:g}",
        "sparse_log_pq": "at log PQ = {:g}",
        "log_failure": "each fails with probability 2^{:g}",
    }
    return ", ".join(
        text.format(counters[name]) for name, text in words.items() if name in counters
    )


def _ring(used: Effective) -> str:
    moduli = f"log Q = {used.log_q:.0f}, log PQ = {used.log_pq:.0f}"
    return f"N = {used.n}, {moduli}, limbs = {used.limbs}, dnum = {used.dnum}"


def _describe(record: Record, copies: int) -> list[tuple[str, str]]:
    assert record.median_s and record.interval_s and record.check and record.effective
    check, used, costs = record.check, record.effective, record.costs
    low, high = map(microseconds, record.interval_s)
    margin = f", {check.margin_bits:.0f} bits of margin" if check.margin_bits else ""
    error = f"worst error {check.worst_error:.2g} of {check.tolerance:.2g} allowed"
    calls = f" in each of {check.checked_calls} calls" if check.checked_calls else ""
    values = check.values // copies if calls else check.values
    checked = f"{values} values{calls}, {error if check.tolerance else 'exact'}{margin}"
    spread = f"95% interval {low} to {high}, {len(record.samples_s)} samples"
    build = f", {kind} build" if (kind := record.provenance.build_type) else ""
    sizes = {
        "result": costs.result_bytes,
        **{name: record.counters.get(key) for key, name in KEY_SIZES.items()},
        "keys": costs.key_bytes,
        "host peak": costs.peak_host_bytes,
        "device peak": costs.peak_device_bytes,
    }
    origin = record.provenance.data or record.cell.options.get("input")
    times = {"set-up": costs.setup_s, "upload": costs.upload_s, "download": costs.download_s}
    return [
        (
            "time",
            f"{microseconds(record.median_s)} us for one {record.item},"
            f" {spread if len(record.samples_s) > 1 else 'one sample'}",
        ),
        ("client", f"{microseconds(costs.client_s)} us of that" if costs.client_s else ""),
        ("disturbed", record.disturbance and f"{record.disturbance}, so it backs no ratio"),
        ("checked", "nothing, as this is the oracle itself" if record.is_oracle else checked),
        ("ring", _ring(used))
        if isinstance(used, Effective)
        else ("integers", f"{used.bits} bits, under {used.parameter_set}")
        if isinstance(used, TfheEffective)
        else ("input", record.provenance.data),
        *(
            ("context", f"modulo {c.plain_modulus}, log Q = {c.log_q:.0f}, log PQ = {c.log_pq:.0f}")
            for c in record.contexts
        ),
        *(
            ("accuracy", f"{a.right} of {a.images} held-out images, from {origin}")
            for a in filter(None, [record.accuracy])
        ),
        *(
            ("in clear", f"{c.agreeing} in the same class, by the model without encryption")
            for c in filter(None, [record.clear])
        ),
        ("refresh", _refreshed(record.counters)),
        *(
            (
                "compared",
                f"{c.digits} of {DIGITS} digits, {c.wrong / c.made:.2%} wrongly",
            )
            for c in filter(None, [record.comparisons])
        ),
        ("security", record.security),
        (
            "ran",
            f"{record.description}, {used.threads} thread{'s' * (used.threads > 1)}{build}",
        ),
        *([("image", record.provenance.image)] if record.provenance.image else []),
        ("untimed", ", ".join(f"{k} {figures(v * 1e3)} ms" for k, v in times.items() if v)),
        ("memory", ", ".join(f"{k} {figures(v / 1e6)} MB" for k, v in sizes.items() if v)),
    ]


def _modelled(record: Record) -> list[tuple[str, str]]:
    found = dict(record.counters)
    time = f"{microseconds(found.pop('modelled_s'))} us for one {record.item}"
    others = (("", f"{name.replace('_', ' ')}: {value:g}") for name, value in found.items())
    return [("modelled", time), ("machine", record.description), *others]


def _with_picture(job: Job, arguments: Namespace) -> tuple[Job, Callable[[list[Any]], bytes]]:
    """The job with an output, and what makes the file of --output from it. Raises BadInput."""
    path: Path = arguments.output
    if not (isinstance(job, ApplicationJob) and isinstance(job.workload, ImgCol)):
        raise BadInput(f"--output {path}: only img_col gives a picture; --json prints any result")
    if path.suffix.lower() != ".png" or path.is_dir():
        raise BadInput(f"--output {path}: must be the name of a .png file")
    if arguments.input and path.exists() and path.samefile(arguments.input):
        raise BadInput(f"--output {path}: that would replace the input")
    outputs.PICTURE.check(path)
    task = job.task()
    return replace(job, rows=len(task.inputs["pixels"])), partial(job.workload.as_file, task)


def run(arguments: Namespace) -> int:
    """Measure one cell."""
    options = parse_pairs(arguments.set)
    job = make_job(
        arguments.workload,
        arguments.params,
        arguments.variant,
        options,
        "model" if find_variant(arguments.variant).kind == "model" else "timing",
        operands=arguments.input,
        data=arguments.data,
    )
    traced = profiles.job_to_trace(job) if arguments.profile else None
    job, picture = _with_picture(job, arguments) if arguments.output else (job, None)
    store = local_store(arguments.out, arguments.platform)
    if arguments.containers:
        (job,) = images.contain([job])
    record, output = measure_now(store, job, arguments)
    if picture and output:
        outputs.PICTURE.write(arguments.output, picture(output))
    traced = traced if record.ok else None
    profile = traced and measure_now(store, replace(traced, sandbox=job.sandbox), arguments).record
    if arguments.json:
        extra: dict[str, Any] = {} if output is None else {"output": output}
        extra |= {"profile": profiles.as_json(store, profile)} if profile else {}
        say(json.dumps(record.model_dump(mode="json") | extra))
    elif record.ok:
        say(f"{record.cell}: ok")
        is_model = record.cell.kind == "model"
        for name, text in _modelled(record) if is_model else _describe(record, job.copies):
            if text:
                say(f"  {name:9} {text}")
        if output is not None:
            short = len(output) <= _SHOWN_VALUES and not isinstance(output[0], list)
            say(f"  {'output':9} {output if short else f'{job.rows} rows; --json prints them'}")
    if not record.ok:
        print(f"cipherbench: {record.cell}: {outcomes.summary(record)}", file=sys.stderr)
    if profile:
        return profiles.show(store, profile, sys.stderr if arguments.json else sys.stdout)
    return outcomes.exit_code([record.status], may_skip=False)


def register(commands: Any) -> None:
    sub = flags.command(commands, "run", run, measures=True)
    sub.add_argument("workload", metavar="WORKLOAD", help="a name, or a Python file")
    sub.add_argument("--variant", required=True, help="the implementation to measure")
    sub.add_argument(
        "--params", metavar="SET_OR_FILE", help="optional for an application, or LITE with --input"
    )
    flags.cell(sub)
    sub.add_argument("--output", type=Path, metavar="PNG", help="where img_col's picture goes")
    sub.add_argument("--json", action="store_true", help="print the record alone on stdout")
