"""`list`."""

from argparse import Namespace
from typing import Any

from cipherbench.cli import flags
from cipherbench.exhibits import all_entries, all_exhibits
from cipherbench.lite.sets import load_size_set, named_size_sets
from cipherbench.measure.job import catalogue
from cipherbench.parameters import load_parameters, named_sets
from cipherbench.tables import Table
from cipherbench.variants import all_variants, as_text


def _variants() -> Table:
    table = Table(["Variant", "Device", "Kind", "Description and options"])
    for name, variant in all_variants().items():
        table.add(name, variant.device, variant.kind, variant.description)
        of_kernels = variant.kernels.options if variant.kernels else {}
        for scope, options in (("", variant.options), ("for LITE", of_kernels)):
            for key, option in options.items():
                choices = f" ({', '.join(option.choices)})" * bool(option.choices)
                text = f"{key}={as_text(option.default)}{choices}: {option.help}"
                table.add("", "", scope, text)
    return table


def _workloads() -> Table:
    table = Table(["Workload", "Columns or settings", "Timed region"])
    for workload in map(catalogue.describe, catalogue.names()):
        table.add(workload.name, ", ".join(workload.own_keys), workload.summary)
    return table


def _params() -> Table:
    table = Table(["Set", "Scheme", "N", "Primes", "dnum", "log Q", "log PQ", "Security", "About"])
    for p in map(load_parameters, named_sets()):
        primes = f"{len(p.primes) - len(p.special)}+{len(p.special)} x {max(p.primes).bit_length()}"
        sizes = len(p.digits), round(p.log_q), round(p.log_pq), p.security
        table.add(p.name, p.scheme, p.degree, primes, *sizes, p.description)
    for name, found in map(load_size_set, named_size_sets()):
        table.add(name, found.scheme, *[""] * 6, found.description)
    return table


def _exhibits() -> Table:
    table, known = Table(["Exhibit", "System", "Kind", "Shows"]), all_exhibits()
    for entry in all_entries():
        table.add(entry.id, entry.system, entry.kind, known[entry.id].title)
    return table


LISTS = {"variants": _variants, "workloads": _workloads, "params": _params, "exhibits": _exhibits}


def show(arguments: Namespace) -> int:
    """Show the variants, workloads, parameter sets or exhibits."""
    print(LISTS[arguments.what]().text(), end="")
    return 0


def register(commands: Any) -> None:
    flags.command(commands, "list", show).add_argument("what", choices=LISTS)
