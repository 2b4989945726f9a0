"""A reproducible benchmark harness for GPU-accelerated private computation."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from cipherbench.host import machine  # It reads the allowed CPUs before the engine loads.

# isort: split
from cipherbench.arguments import instance, refusal
from cipherbench.circuits.ckks.deep import Deep
from cipherbench.errors import BadInput, CannotMeasure, CipherbenchError, NoiseExhausted
from cipherbench.fhe.cleartext import CleartextEvaluator
from cipherbench.fhe.crt import recombine, run_wide
from cipherbench.fhe.encrypted import EngineEvaluator
from cipherbench.fhe.evaluator import Ciphertext, Evaluator, Overflow, Plaintext
from cipherbench.fhe.filters import Filters
from cipherbench.fhe.noise import Recipe
from cipherbench.fhe.security import InsecureParameters, warn_if_insecure
from cipherbench.fhe.tracing import TracingEvaluator
from cipherbench.parameters import Parameters, load_parameters
from cipherbench.variants import Value, find_variant

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = [
    "BadInput",
    "CannotMeasure",
    "CipherbenchError",
    "Ciphertext",
    "CleartextEvaluator",
    "Deep",
    "EngineEvaluator",
    "Evaluator",
    "Filters",
    "InsecureParameters",
    "NoiseExhausted",
    "Overflow",
    "Parameters",
    "Plaintext",
    "Recipe",
    "TracingEvaluator",
    "evaluator",
    "load_parameters",
    "load_results",
    "recombine",
    "run_wide",
]


def evaluator(
    parameters: Parameters | str | Path | Mapping[str, object],
    variant: str = "cpu",
    options: Mapping[str, Value] | None = None,
    *,
    threads: int | None = None,
    recipe: Recipe | None = None,
    key_seed: int | None = None,
) -> EngineEvaluator:
    """An evaluator on a variant's backend. Raises BadInput or CannotMeasure.

    It warns with InsecureParameters, once for each set, if the set has under 128 bits of security.
    """
    if not isinstance(parameters, Parameters | str | Path | Mapping):
        raise refusal("parameters", parameters, "must be a set, its name, a file or a mapping")
    if not isinstance(options, Mapping | None):
        raise refusal("options", options, "must be a mapping from names to values")
    chosen = find_variant(instance("variant", variant, str, "a variant's name"))
    made = EngineEvaluator(
        parameters if isinstance(parameters, Parameters) else load_parameters(parameters),
        chosen.library_path(),
        chosen.with_defaults(options or {}),
        threads=machine.threads() if threads is None else threads,
        recipe=recipe,
        key_seed=key_seed,
    )
    made.group.warns = True
    warn_if_insecure(made.parameters)
    return made


def load_results(platform: str | None = None, out: str | Path = ".") -> "DataFrame":
    """Return a platform's current timings, with the columns of `measurements.csv` as typed values.

    The platform is this machine by default, and its records are under the folder `out`. Raises
    BadInput if it has none.
    """
    # Imported on use, since every cell's process imports this package.
    from cipherbench import report, store

    name = None if platform is None else instance("platform", platform, str, "a platform's name")
    if not isinstance(out, str | Path):
        raise refusal("out", out, "must be a folder")
    return report.tidy.measurements(report.read_results(store.existing_store(Path(out), name)))
