"""The paper's design: its clusters, its two layouts, and the steps of a product."""

import numpy as np

from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.exhibits.drawing import diagrams, flows, grids, small_runs
from cipherbench.exhibits.drawing.diagrams import Box, Diagram, Panel
from cipherbench.exhibits.multigpu.topology import Topology, topologies
from cipherbench.parameters import load_parameters
from cipherbench.tables import Table

_SET, _SMALL_SET, _PARTITIONS, _SHOWN_COLUMNS = "fv-vectors", "toy-bfv", 4, 8
_MODELLED = "The links that our model assumes, from params/topologies.yaml."
_DGT = {"forward": "DGT", "inverse": "inverse DGT"}
_OPERATIONS = (
    ("Addition", "combine", "either", "point", "rows"),
    ("Subtraction", "combine", "either", "point", "rows"),
    ("Multiplication", "combine, tensor", "DGT", "point", "rows"),
    ("Base extension", "recover", "RNS", "column", "columns"),
    ("Scale and round", "scale_and_round", "RNS", "column", "columns"),
    ("DGT", "forward", "RNS", "row", "rows"),
    ("Inverse DGT", "inverse", "DGT", "row", "rows"),
)


def _cluster(title: str, topology: Topology, partitions: bool) -> Panel:
    rate, first = f"{topology.link_gb_per_s:g} GB/s", 0.0
    boxes, arrows, numbers = dict[str, Box](), list[str](), iter(range(topology.cards))
    for g, size in enumerate(topology.groups):
        text = "Direct copies" if size > 1 else "No peer"
        boxes[f"g{g}"] = Box(text=text, at=(first, 1), span=(size, 1), look="data")
        arrows.append(f"host <> g{g}: {rate}")
        for place, card in zip(range(size), numbers, strict=False):
            text = f"GPU {card}" + f"\nrows {topology.cards}k + {card}" * partitions
            source = "impls/multi_gpu/multi_gpu.cu"
            boxes[f"c{card}"] = Box(text=text, at=(first + place, 2), source=source)
            arrows.append(f"g{g} <> c{card}" + f": {rate}" * (place == 0))
        first += size + 0.2
    boxes["host"] = Box(text="The host's memory", at=(0, 0), span=(first - 0.2, 1), look="store")
    return Panel(title=title, boxes=boxes, arrows=arrows)


def _draw_clusters(titles: dict[str, str], partitions: bool = False) -> Drawing:
    panels = [_cluster(title, topologies()[name], partitions) for name, title in titles.items()]
    diagram = Diagram(box=(0.88, 0.34), gap=(0.1, 0.3), panels=panels)
    return diagrams.draw(diagram, "Modelled: no such machine was measured.", "modelled")


def _draw_operations(results: Results) -> Drawing:
    table = Table(["Operation", "Origin", "Call of Backend", "Form", "Works by", "Divided into"])
    for name, *facts in _OPERATIONS:
        table.add(name, "derived", *facts)
    return Drawing(table)


def _draw_layouts(results: Results) -> Drawing:
    limbs, each = len(load_parameters(_SMALL_SET).bases[-1]), range(_PARTITIONS)
    row, column = np.indices((limbs, _SHOWN_COLUMNS))
    by_rows, by_columns = row % _PARTITIONS, column * _PARTITIONS // _SHOWN_COLUMNS
    values = small_runs.repartition_values(_SMALL_SET, _PARTITIONS)
    primes = [f"q{i}" for i in range(limbs)]
    figure, [[left, middle, right]] = style.new_figure(8.5, 2.9, 1, 3, width_ratios=[4, 4, 3])
    grids.matrix(left, by_rows, by_rows, primes, title="(a) By rows, for transforms")
    grids.matrix(middle, by_columns, by_columns, primes, title="(b) By columns, for conversions")
    names = [f"from {i}" for i in each], [f"to {i}" for i in each]
    tints, texts = np.where(values, 5, grids.UNUSED), np.where(values, values.astype(str), "")
    grids.matrix(right, tints, texts, *names, title="(c) Values sent, there and back")
    grids.key(figure, {i: f"partition {i}" for i in each})
    note = f"Derived for one polynomial of {_SMALL_SET}. A column stands for an eighth of it."
    style.origin_line(figure, note, [])
    table = Table(["From", "Origin", *(f"Values to {i}" for i in each)])
    for i in each:
        table.add(i, "derived", *values[i])
    return Drawing(table, figure)


def _draw_product(results: Results) -> Drawing:
    panel = flows.panel("", small_runs.stages("hmult", _SET), "Relinearisation", _DGT)
    diagram = Diagram(box=(1.3, 1.05), gap=(0.3, 0), panels=[panel])
    return diagrams.draw(diagram, f"Derived from a trace on {_SET}. The numbers are limbs written.")


def _grid_sizes() -> dict[str, int]:
    p = load_parameters(_SET)
    return {"limbs": len(p.bases[-1]), "tiles": p.degree // 2 // 1024}


EXHIBITS = (
    Exhibit(
        "multigpu-fig-1",
        "One node of eight GPUs",
        lambda results: _draw_clusters({"K80": ""}, partitions=True),
        method=f"{_MODELLED} Each GPU is a partition of multi_gpu, and is dealt rows in turn.",
    ),
    diagrams.exhibit(
        "multigpu-fig-2",
        "The grid of a transform's launch",
        method="Either pass of multi_gpu's DGT, on fv-vectors. A partition launches it on its own"
        " rows.",
        deviations=("Our grids have three dimensions, but our blocks have one.",),
        facts=_grid_sizes,
    ),
    Exhibit(
        "multigpu-tab-1",
        "The operations of BFV, and the layout that each takes",
        _draw_operations,
        method="As multi_gpu has them. RNS is the coefficient form, and DGT the evaluation form.",
    ),
    Exhibit(
        "multigpu-fig-3",
        "A polynomial divided by rows and by columns",
        _draw_layouts,
        method=f"On {_PARTITIONS} partitions. The transfers are counted by the backend that makes"
        " them.",
        deviations=(
            "Rows are dealt in turn, so their number need not be a multiple of the GPUs'.",
        ),
    ),
    Exhibit(
        "multigpu-fig-5",
        "The steps of a product under BFV",
        _draw_product,
        method=flows.METHOD,
        deviations=(
            "Ciphertexts rest in evaluation form, so each operand's extension starts with an"
            " inverse DGT.",
        ),
    ),
    Exhibit(
        "multigpu-fig-6",
        "The links of the paper's two clusters",
        lambda results: _draw_clusters(
            {"K80": "(a) Eight K80s", "P100": "(b) Three P100s and a V100"}
        ),
        method=f"{_MODELLED} Copies between two groups go through the host.",
    ),
)
