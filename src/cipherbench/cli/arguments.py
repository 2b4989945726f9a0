"""The parser. Each module of this package registers its own commands."""

from argparse import ArgumentParser
from importlib.metadata import version

from cipherbench.cli import (
    compare,
    data,
    doctor,
    gate,
    history,
    images,
    listing,
    measuring,
    reproduce,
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
    measure = reproduce, measuring, compare, results
    for module in (*measure, listing, doctor, variant, gate, history, images, data, synthesis):
        module.register(commands)
    return parser
