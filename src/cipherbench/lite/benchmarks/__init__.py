"""The 15 benchmarks, by name, in the order of the thesis's Table 3.2."""

from cipherbench.lite.benchmarks.algebra import Mm, Spmv
from cipherbench.lite.benchmarks.base import Benchmark, Sparse
from cipherbench.lite.benchmarks.centrality import Bc, Pagerank
from cipherbench.lite.benchmarks.counting import Histo, Sad, Tpacf
from cipherbench.lite.benchmarks.independent_sets import Color, Mis
from cipherbench.lite.benchmarks.lattices import Lbm, Stencil
from cipherbench.lite.benchmarks.mri import Gridding, MriQ
from cipherbench.lite.benchmarks.paths import Fw, Sssp
from cipherbench.lite.benchmarks.probes import AesChain, AesStream, WarpTrace

__all__ = ["BENCHMARKS", "IRREGULAR", "LITE_WORKLOADS", "REGULAR", "Benchmark", "Sparse"]

_OF_THESIS = (
    *(Spmv, Mm, Tpacf, Gridding, MriQ, Lbm, Sad, Stencil, Histo),
    *(Fw, Bc, Mis, Pagerank, Sssp, Color),
)
BENCHMARKS: dict[str, type[Benchmark]] = {kind.name: kind for kind in _OF_THESIS}
REGULAR = [name for name, kind in BENCHMARKS.items() if not kind.is_irregular]
IRREGULAR = [name for name, kind in BENCHMARKS.items() if kind.is_irregular]
_ALL = (*_OF_THESIS, AesStream, AesChain, WarpTrace)
LITE_WORKLOADS: dict[str, type[Benchmark]] = {kind.name: kind for kind in _ALL}
"""With those that measure the cipher and its calls."""
