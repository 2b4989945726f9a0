"""The area and the delay of GME's three units, by Yosys."""

import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import PositiveFloat, PositiveInt

from cipherbench import home
from cipherbench.errors import BadInput, CannotMeasure
from cipherbench.files import MIB, Strict, read_text
from cipherbench.host import sources

UNITS = ("mod_unit", "wmac", "torus_router")
ROUTER_PAYLOAD_BITS = 64
_MOST_LIBERTY_BYTES = 256 * MIB
_MAPPING = "+strash;dch;map;topo;buffer,-p;upsize;dnsize;stime,-p"


class Unit(Strict):
    area_um2: PositiveFloat
    """Of its cells, without wires."""
    delay_ps: PositiveFloat
    """Of its longest path through logic, without the flip-flops' own."""


class Synthesis(Strict):
    library: str
    node_nm: PositiveInt
    tool: str
    sources: str
    units: dict[str, Unit]


def rtl() -> Path:
    return home.data() / "impls/gme/rtl"


def rtl_digest() -> str:
    return sources.digest(rtl(), sources.files_in(rtl(), ["."], {".v"}))


def recorded() -> Synthesis:
    """The one that the exhibits show."""
    return Synthesis.model_validate_json((rtl() / "synthesis.json").read_bytes())


def _yosys(folder: Path, *arguments: str) -> str:
    if not (program := shutil.which("yosys")):  # Its WebAssembly build reports no delays.
        raise CannotMeasure("synthesis needs yosys on PATH; Debian and conda-forge have it")
    done = subprocess.run([program, *arguments], cwd=folder, capture_output=True, errors="replace")
    if done.returncode:
        last = (done.stdout + done.stderr).strip().splitlines()[-1:]
        raise CannotMeasure(": ".join(["Yosys failed", *last]))
    return done.stdout


def _unit(folder: Path, name: str) -> Unit:
    shutil.copy(rtl() / f"{name}.v", folder)
    steps = [
        f"read_verilog {name}.v",
        f"synth -flatten -noabc -top {name}",
        "dfflibmap -liberty cells.lib",
        f"abc -liberty cells.lib -script {_MAPPING}",
        "opt_clean",
        "stat -liberty cells.lib",
    ]
    (folder / "steps.ys").write_text("\n".join(steps))
    log = _yosys(folder, "steps.ys")
    area, delay = re.findall(r"Chip area .*: ([\d.]+)", log), re.findall(r"Delay = *([\d.]+)", log)
    if not (area and delay and float(delay[-1])):
        raise CannotMeasure(f"Yosys gave no area and delay for {name}: the cells need both")
    return Unit(area_um2=round(float(area[-1])), delay_ps=round(float(delay[-1])))


def synthesise(liberty: Path, node_nm: int, units: tuple[str, ...] = UNITS) -> Synthesis:
    """Raises BadInput or CannotMeasure."""
    cells = read_text(liberty, _MOST_LIBERTY_BYTES)
    if not re.search(r"\blibrary\s*\(", cells):
        raise BadInput(f"{liberty}: must be a cell library in the Liberty format")
    if node_nm < 1:
        raise BadInput(f"--node {node_nm}: must be a positive number of nanometres")
    with TemporaryDirectory(prefix="cipherbench-") as name:
        (folder := Path(name)).joinpath("cells.lib").write_text(cells)
        return Synthesis(
            library=liberty.stem,
            node_nm=node_nm,
            tool=" ".join(_yosys(folder, "-V").split()[:2]),
            sources=rtl_digest(),
            units={unit: _unit(folder, unit) for unit in units},
        )
