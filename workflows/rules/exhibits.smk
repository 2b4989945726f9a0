# Whether an exhibit has a figure depends on its records, which are not known when the jobs are
# planned. So a paper's job writes its figures beside the outputs that it declares. A figure that is
# asked for by its file name has a job of its own, which fails if there is nothing to draw.

import re

from cipherbench.claims.catalogue import PLUGINS, SYSTEMS
from cipherbench.exhibits import EXHIBITS, of_system
from cipherbench.report import TIDY_FILES
from cipherbench.report.drawing import TABLE_FORMATS


def drawing_inputs(kind, subject):
    """Give a job its order, and have it wait for all that its platform measures in this run."""

    def inputs(wildcards):
        named = subject or wildcards.name
        return {
            "order": driver.drawing_order(kind, wildcards.platform, named),
            "manifests": driver.manifests(wildcards.platform),
        }

    return inputs


for system in SYSTEMS:

    rule:
        """Draw one paper's tables and figures, and write its findings."""
        name:
            f"exhibits_{system}"
        input:
            unpack(drawing_inputs("exhibits", system)),
        output:
            f"results/{{platform}}/findings/{system}.json",
            [
                f"paper_tables/{{platform}}/{exhibit.id}.{suffix}"
                for exhibit in ([] if system == PLUGINS else of_system(system))
                for suffix in TABLE_FORMATS
            ],
        log:
            f"results/{{platform}}/logs/exhibits/{system}.log",
        localrule: True
        retries: 0
        shell:
            STEP


rule figure:
    """Draw one figure alone."""
    input:
        unpack(drawing_inputs("figure", None)),
    output:
        multiext("figures/{platform}/{name}", ".svg", ".pdf"),
    log:
        "results/{platform}/logs/figure/{name}.log",
    localrule: True
    retries: 0
    shell:
        STEP


OURS = "|".join(map(re.escape, [*EXHIBITS, *(name.partition(".")[0] for name in TIDY_FILES)]))


rule table:
    """Draw one plug-in's table alone."""
    input:
        unpack(drawing_inputs("table", None)),
    output:
        multiext("paper_tables/{platform}/{name}", *(f".{suffix}" for suffix in TABLE_FORMATS)),
    log:
        "results/{platform}/logs/table/{name}.log",
    wildcard_constraints:
        name=rf"(?!(?:{OURS})\.\w+$)[^/]+",
    localrule: True
    retries: 0
    shell:
        STEP
