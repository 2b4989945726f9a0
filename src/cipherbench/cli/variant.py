"""`variant new` and `variant check`."""

import re
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

from cipherbench import home
from cipherbench.cli import flags
from cipherbench.cli.measuring import parse_pairs, say
from cipherbench.conformance.calls import KERNELS
from cipherbench.conformance.kernels import check_kernels
from cipherbench.conformance.outcome import CheckResult
from cipherbench.conformance.workloads import check_workload
from cipherbench.errors import BadInput, CannotMeasure
from cipherbench.files import printable, write_atomically
from cipherbench.gate import counts, declaration, scaffold
from cipherbench.host import machine, plugins
from cipherbench.measure.job import catalogue
from cipherbench.measure.lock import exclusive
from cipherbench.measure.runner import TIMEOUT_S
from cipherbench.variants import TEMPLATES, Value, Variant, all_variants, find_variant, toolchain

_UPDATE = "cipherbench gate --counts --update"
_LOOKS = [("#000000", "*"), ("#999933", "X"), ("#882255", "*"), ("#44aa99", "X")]
"""Colours and markers that no built-in variant has."""


def _write_variant(folder: Path, form: str) -> None:
    known = all_variants()
    if folder.name.lower() in map(str.lower, known):
        raise BadInput(f"name = {folder.name}: there is already a variant of that name")
    if folder.exists() or folder.is_symlink():
        raise BadInput(f"{folder}: already exists; choose another name")
    folder.mkdir(parents=True)
    for file in filter(Path.is_file, (TEMPLATES / form).iterdir()):
        shutil.copyfile(file, folder / file.name)
    colour, marker = _LOOKS[sum(not v.built_in for v in known.values()) % len(_LOOKS)]
    with (folder / "variant.yaml").open("a", encoding="utf-8") as manifest:
        manifest.write(f'colour: "{colour}"\nmarker: "{marker}"\n')
    (folder / ".gitignore").write_text(f"/{toolchain.BUILD_FOLDER}/\n__pycache__/\n")
    say(f"Wrote {printable(folder)}: {', '.join(sorted(p.name for p in folder.glob('[!.]*')))}")


def _write_ci(name: str) -> None:
    """Add the gate's files to the repository in the current folder, and replace none."""
    for path, text in scaffold.files_for(find_variant(name)).items():
        if not (path.exists() or path.is_symlink()):
            write_atomically(path, text, replace=False)
            say(f"Wrote {path}")
        elif path == scaffold.DECLARATION:
            entry = text.partition("cells:\n")[2].rstrip()
            say(f"Kept {path}. If it lacks {name}, add this to its cells and run `{_UPDATE}`:")
            say(entry)
        else:
            say(f"Kept {path}")
    if not (counted := scaffold.DECLARATION.with_suffix(".counts.json")).exists():
        declared = declaration.read_declaration(scaffold.DECLARATION)
        counts.update_file(declaration.make_plan(declared, scaffold.DECLARATION), counted)
        say(f"Wrote {counted}")
    say("The workflow's first lines say what it needs in the repository's settings.")


def new(arguments: Namespace) -> int:
    """Write a variant that already builds and passes, to start your own from."""
    name = arguments.name
    if not re.fullmatch(r"[A-Za-z][\w-]{0,39}", name, re.ASCII):
        raise BadInput(f"name = {name}: use a letter, then up to 39 letters, digits, _ and -")
    folder: Path = arguments.out / plugins.FOLDER / name
    if arguments.ci and (folder / "variant.yaml").exists():
        say(f"Kept {printable(folder)}")
    else:
        _write_variant(folder, arguments.form)
    if arguments.ci:
        with chdir(arguments.out):
            _write_ci(name)
    if name not in all_variants():
        parent = printable(folder.parent.resolve())
        say(f"To use it from here, add {parent} to {plugins.SEARCH_PATH}.")
    say(f"Next: cipherbench variant check {name}")
    return 0


def _compile_for_a_card(variant: Variant) -> None:
    """The emulator needs only g++, so a machine that cannot get nvcc goes on without."""
    try:
        toolchain.cuda_compiler()
    except CannotMeasure as error:
        say(f"It is not compiled for a card, as that {error}.")
    else:
        variant.compiled()


def _outcomes(
    variant: Variant, given: dict[str, Value], arguments: Namespace
) -> Iterator[CheckResult]:
    lite_keys = variant.kernels.options if variant.kernels else {}
    own = {key: value for key, value in given.items() if key not in lite_keys}
    for_lite = {k: v for k, v in given.items() if k in lite_keys} if variant.kernels else given
    options, only = variant.with_defaults(own), arguments.only
    kernels = list(KERNELS) if variant.library else []
    parts = (w for w in map(catalogue.describe, catalogue.names()) if not w.is_composite)
    schemes = {w.name: next(filter(partial(variant.checks, w.name), w.schemes), "") for w in parts}
    workloads = [name for name, scheme in schemes.items() if scheme]
    for unknown in set(only) - {*kernels, *workloads}:
        raise BadInput(f"--only {unknown}: must be one of {', '.join([*kernels, *workloads])}")
    kernels, workloads = (
        [n for n in all_ if n in only or not only] for all_ in (kernels, workloads)
    )

    emulated = bool(variant.library) and variant.device == "gpu" and machine.gpu() is None
    if emulated:
        say(
            "There is no GPU, so the kernels run on an emulator. It finds faults of indexing, range"
            " and barriers, but not of memory ordering."
        )
        if variant.compile and home.build().cuda.compiler:
            _compile_for_a_card(variant)
    library = variant.library_path(emulated) if variant.library else None
    if not emulated:
        variant.command()
    if library and kernels:
        yield from check_kernels(variant, library, options, kernels, arguments.timeout)
    for name in workloads:
        if emulated:
            yield CheckResult(name, "skipped", 0, "needs a GPU")
        else:
            chosen = for_lite if variant.on(schemes[name]).runs_kernels else own
            yield check_workload(variant, name, chosen, arguments.timeout)


def check(arguments: Namespace) -> int:
    """Run the conformance suite, and name the first kernel and operand that differ."""
    variant, cases = find_variant(arguments.name), 0
    variant.check_kind("timing")
    try:
        with exclusive(variant.device):
            for subject, status, passed, detail in _outcomes(
                variant, parse_pairs(arguments.set), arguments
            ):
                cases += passed
                if status in ("wrong", "failed"):
                    what = "differs" if status == "wrong" else "failed"
                    print(
                        f"cipherbench: {variant.name}: {subject} {what}: {detail}", file=sys.stderr
                    )
                    return 3 if status == "wrong" else 4
                count = f"{passed} case{'s' * (passed != 1)}" * bool(passed)
                say(f"{subject:20} {status:8} {'; '.join(filter(None, [count, detail]))}")
    except CannotMeasure as error:
        raise CannotMeasure(f"{variant.name} {error}") from None
    if not cases:
        raise CannotMeasure(f"{variant.name} ran no case, so nothing is checked")
    say(f"{variant.name} passes {cases} case{'s' * (cases != 1)}.")
    return 0


def register(commands: Any) -> None:
    group = commands.add_parser("variant", help="Start a variant of your own, and check it.")
    actions = group.add_subparsers(required=True, metavar="ACTION")
    sub = flags.command(actions, "new", new)
    sub.add_argument("name", metavar="NAME")
    sub.add_argument(
        "--form",
        choices=["cpu", "cuda", "program"],
        default="cpu",
        help="a backend for the CPU or for CUDA, or a separate program (default: cpu)",
    )
    sub.add_argument(
        "--ci",
        action="store_true",
        help="also write the files of the gate; for a variant that exists, only those",
    )

    sub = flags.command(actions, "check", check)
    sub.set_defaults(measures=True)
    sub.add_argument("name", metavar="NAME")
    sub.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="KERNEL_OR_WORKLOAD",
        help="may be repeated (default: all)",
    )
    sub.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="an option of the variant"
    )
    sub.add_argument(
        "--timeout",
        type=flags.seconds,
        default=TIMEOUT_S,
        metavar="TIME",
        help=f"for all kernels, and for each run of a workload (default: {TIMEOUT_S / 60:.0f}m)",
    )
