"""The files with which a plug-in's repository gates itself in CI."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cipherbench.errors import BadInput
from cipherbench.measure.job import catalogue
from cipherbench.store import REFERENCE
from cipherbench.variants import Variant, find_variant

DECLARATION = Path("gate.yaml")
_BASELINES = {"gpu": ("hundred_x", "plain", "tuned"), "cpu": ("cpu",)}
_ON_A_CPU = {"gme-48": "toy", "lite-paper": "lite-toy"}
"""Smaller sets, on which a gate's 80 processes end in a few minutes."""
_OUTPUTS = (
    *("gate.md", "gate.xml", "gate-history/", "history/", "comparisons/", ".snakemake/"),
    *(f"{kind}/{REFERENCE}/" for kind in ("results", "figures", "paper_tables")),
)
"""What commands leave in the repository, apart from the results of the user's own platforms."""


def _cell(variant: Variant) -> dict[str, str]:
    """Choose a workload that it runs, a set, and a baseline that runs them too."""
    for workload in map(catalogue.describe, ["hmult", *catalogue.names()]):
        name, scheme, params = workload.name, workload.schemes[0], workload.compared_on
        baselines = (b for b in _BASELINES[variant.device] if find_variant(b).runs(name, scheme))
        if params and variant.checks(name, scheme) and (baseline := next(baselines, None)):
            params = _ON_A_CPU.get(params, params) if variant.device == "cpu" else params
            return {"workload": name, "params": params, "baseline": baseline}
    raise BadInput(f"--ci: {variant.name} runs no workload that a baseline runs; write gate.yaml")


def files_for(variant: Variant) -> dict[Path, str]:
    """Give each file's text, by its path in the repository. Raises BadInput."""
    # GitHub's expressions have the braces that Jinja's usually have.
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        block_start_string="[%",
        block_end_string="%]",
        variable_start_string="[[",
        variable_end_string="]]",
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=StrictUndefined,
        finalize=lambda value: str(value).rstrip("\n"),
    )
    values = {"name": variant.name, **_cell(variant)}
    return {
        DECLARATION: templates.get_template("gate.yaml.j2").render(values),
        Path(".github/workflows/cipherbench.yml"): templates.get_template(
            "workflow.yml.j2"
        ).render(),
        Path(".github/actionlint.yaml"): "self-hosted-runner:\n  labels: [gpu]\n",
        Path(".gitignore"): "".join(f"/{name}\n" for name in _OUTPUTS),
    }
