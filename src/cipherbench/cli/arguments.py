"""The parser. Each module of this package registers its own commands."""

from argparse import ArgumentParser
from importlib.metadata import version

from cipherbench.cli import (
    compare,
    data,
    doctor,
    gate,
    images,
    listing,
    measuring,
    results,
    synthesis,
    variant,
)


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="cipherbench",
        description="Benchmarks of GPU-accelerated private computation, with checked answers.",
        epilog="Exit codes: 0 fine, 1 regression, 2 bad input, 3 wrong result or exhausted noise"
        " budget, 4 could not measure.",
    )
    parser.add_argument("--version", action="version", version=version("cipherbench"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    modules = measuring, compare, results, listing, doctor, variant, gate, images, data, synthesis
    for module in modules:
        module.register(commands)
    return parser
