"""What the descriptive tables share: signatures from the headers, kernels from traces, notation."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from cipherbench import home
from cipherbench.exhibits.base import Drawing
from cipherbench.exhibits.drawing import small_runs
from cipherbench.tables import Table

KERNELS = {
    "forward": "NTT",
    "inverse": "inverse NTT",
    "convert": "base conversion",
    "multiply": "product",
    "add": "sum",
    "subtract": "difference",
    "affine": "scaling",
    "automorphism": "automorphism",
    "copy": "copy",
}
"""By the tracing backend's names."""


def kernels_of(operation: str, params: str) -> str:
    """Each with the limbs that it writes."""
    limbs = Counter[str]()
    for stage in small_runs.stages(operation, params):
        limbs.update(stage.limbs)
    return ", ".join(f"{KERNELS[name]} ({count})" for name, count in limbs.items())


def declarations(header: str, name: str) -> list[str]:
    """Those of the device functions of this name in one of our headers."""
    text = (home.data() / header).read_text(encoding="utf-8")
    found = re.findall(rf"__forceinline__ (\w+ {name}\(.*?\))(?: const)? {{", text, re.DOTALL)
    assert found, (header, name)
    return found


def calls(header: str, meanings: Mapping[str, str]) -> Drawing:
    table = Table(["Declaration", "Origin", "What it does"])
    for name, meaning in meanings.items():
        table.add(declarations(header, name)[0], "derived", meaning)
    return Drawing(table)


def notation(rows: Iterable[tuple[str, str, object]], params: str) -> Drawing:
    """Each row has a symbol, its meaning, and its value in the set."""
    table = Table(["Symbol", "Meaning", "Origin", f"In {params}"])
    for symbol, meaning, value in rows:
        table.add(symbol, meaning, "derived", value)
    return Drawing(table)
