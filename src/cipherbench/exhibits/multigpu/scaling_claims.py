"""The paper's speedups over one GPU, judged on our model of its own clusters."""

from itertools import product

from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits.base import Drawing, Results, fair_gain
from cipherbench.exhibits.multigpu import vectors
from cipherbench.exhibits.multigpu.cells import claim
from cipherbench.exhibits.multigpu.clusters import implied_start_us, staged_copies
from cipherbench.exhibits.multigpu.model import on_its_cluster, published_s
from cipherbench.exhibits.multigpu.topology import topologies
from cipherbench.exhibits.multigpu.vectors import Series
from cipherbench.tables import figures, quantity, shown

_FIRST_CLAIM = 14
_PRINTED = (("K80", 2), ("K80", 4), ("K80", 8), ("P100", 2), ("P100", 4))
CLAIMS = {
    (name, *place): claim(number)
    for number, (name, place) in enumerate(product(("hvmul", "hvadd"), _PRINTED), _FIRST_CLAIM)
}
"""The paper's speedups over one GPU, by workload, cluster and number of GPUs."""
SLOWDOWNS = {("K80", 8): claim(24), ("P100", 4): claim(25)}
"""The paper's findings that HVMul is slower on so many GPUs than on half as many."""


def _staging(name: str, cluster: str, gpus: int) -> list[str]:
    if not (implied := implied_start_us(name, cluster, gpus)):
        return []
    return [
        f"{staged_copies(name, cluster, gpus):,} copies pass through the host, and we assume that"
        f" it needs {topologies()[cluster].staged.start_us:g} us to start each. The paper's time"
        f" would follow from {figures(implied)} us."
    ]


def _speedup(name: str, cluster: str, gpus: int, here: str) -> Finding:
    printed, e = CLAIMS[name, cluster, gpus], on_its_cluster(name, cluster, gpus)
    value = published_s(name, cluster)[1] / e.seconds
    exchange = f"exchanges for {shown(e.links_s)} s" if e.sent_bytes else "exchanges nothing"
    sentences = [
        f"Given the paper's time on one GPU, our model of its {cluster} cluster runs at"
        f" {quantity(value, 'x')} that speed on {gpus}, against {printed.as_published} in the"
        " paper.",
        f"The busiest GPU computes for {shown(e.compute_s)} s and {exchange}, while the host needs"
        f" {shown(e.host_s)} s to queue the work.",
        *_staging(name, cluster, gpus),
    ]
    return Finding(value, "modelled", (), " ".join([*sentences, here]).strip(), here)


def _slowdown(cluster: str, gpus: int) -> Finding:
    fewer, more = (on_its_cluster("hvmul", cluster, n).seconds for n in (gpus // 2, gpus))
    theirs = published_s("hvmul", cluster)
    text = (
        f"In our model of the {cluster} cluster, {gpus // 2} GPUs take {shown(fewer)} s and {gpus}"
        f" take {shown(more)} s. The paper has {theirs[gpus // 2]:g} s and {theirs[gpus]:g} s."
    )
    return Finding(
        more / fewer, "modelled", (), " ".join([text, *_staging("hvmul", cluster, gpus)])
    )


def add_answers(results: Results, name: str, series: list[Series], drawing: Drawing) -> None:
    """Judge on the paper's clusters. The second answer is for this platform's own cards."""
    found = vectors.runs(series)
    for cluster, gpus in _PRINTED:
        printed, here = CLAIMS[name, cluster, gpus], ""
        one, run = found.get(1), found.get(gpus)
        is_release = one and run and not (one.record.debug or run.record.debug)
        if one and run and is_release and fair_gain(results, one.record.cell, run.record.cell):
            how = f"modelled on {run.links}" if run.links else "measured"
            gain = quantity(one.seconds / run.seconds, "x")
            here = f"For {gpus} of this platform's GPUs, {how}, the speedup is {gain}."
            drawing.against_best[printed.id] = vectors.over_the_best(results, name, one, run)
        drawing.findings[printed.id] = _speedup(name, cluster, gpus, here)
    if name == "hvmul":
        drawing.findings.update({c.id: _slowdown(*place) for place, c in SLOWDOWNS.items()})
