"""GME's units in Verilog, against Python's integers and the simulator's routes."""

import random
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from cipherbench import _gme
from cipherbench.gme import synthesis

needs_iverilog = pytest.mark.skipif(not shutil.which("iverilog"), reason="needs Icarus Verilog")
LIBERTY = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")
WORD = 2**64


def simulated(folder, bench, vectors, sources=None, **parameters):
    (folder / "vectors.hex").write_text("".join(f"{v:x}\n" for v in vectors))
    files = [Path(__file__).with_name(bench), *(sources or synthesis.rtl().glob("*.v"))]
    settings = [f"-Pbench.{name}={value}" for name, value in parameters.items()]
    subprocess.run(["iverilog", "-g2012", "-sbench", *settings, *files], cwd=folder, check=True)
    output = subprocess.check_output(["vvp", "-n", "a.out"], cwd=folder, text=True)
    return [line.split() for line in output.splitlines()]


@needs_iverilog
def test_the_arithmetic_is_that_of_integers_at_every_width(tmp_path):
    generator, vectors, wanted = random.Random(0), [], []
    for bits in range(2, 63):
        low = 2 ** (bits - 1)
        for q in (low + 1, 2 * low - 1, generator.randrange(low, 2 * low) | 1):
            edges = [0, 1, q - 1, q // 2, generator.randrange(q)]
            wide = [
                q * q - 1,
                4**bits - 1,
                q * generator.randrange(q),
                generator.randrange(4**bits),
            ]
            lines = [(0, 1, a, b) for a in edges for b in edges]
            lines += [(1, 0, *divmod(x, WORD)) for x in wide] + [(1, 0, WORD - 1, WORD - 1)] * 5
            total = 0
            for keep, add, a, b in lines:
                line, total = len(vectors), (total * keep + a * b) % WORD**2
                words = q, 2 ** (2 * bits + 1) // q, a, b
                fields = sum(word << 64 * i for i, word in enumerate(reversed(words)))
                vectors.append((keep << 7 | add << 6 | bits) << 256 | fields)
                wanted += [(line + 1, 0, total)]
                wanted += [(line + 3, 1, (a + b) % q), (line + 5, 2, a * b % q)] * add
                wanted += [(line + 3, 1, (a * WORD + b) % q)] * (not add and a < WORD - 1)
    found = simulated(tmp_path, "arithmetic_bench.v", [*vectors, 0], LINES=len(vectors) + 1)
    assert [(i, k, int(found[i][k], 16)) for i, k, _ in wanted] == wanted


def routed(folder, targets, pace=1, sources=None):
    """Packet i goes from unit i // each to targets[i]. Gives arrivals in order, and hops."""
    flits = [i << 9 | t // 40 << 6 | t // 8 % 5 << 3 | t % 8 for i, t in enumerate(targets)]
    sizes = {"EACH": len(targets) // 120, "PACE": pace, "CYCLES": 600}
    lines = simulated(folder, "torus_bench.v", flits, sources, **sizes)
    events = [tuple(map(int, line)) for line in lines]
    return [e for e in events if e[1] >= 0], Counter(packet for packet, at in events if at < 0)


@needs_iverilog
def test_packets_arrive_in_order_by_the_simulators_routes(tmp_path):
    generator, torus, each = random.Random(1), _gme.Torus(3, 5), 6
    targets = [8 * ((i // each * 2 + i % each // 3) % 15) for i in range(120 * each)]
    targets = [t + generator.randrange(2) + t // 8 % 4 * 2 for t in targets]
    assert len({(i // each // 8, t // 8) for i, t in enumerate(targets)}) == 15 * 15
    arrivals, hops = routed(tmp_path, targets, pace=2)
    assert sorted(arrivals) == list(enumerate(targets))
    assert [hops[i] for i in range(len(targets))] == [
        torus.hops(i // each // 8, t // 8) for i, t in enumerate(targets)
    ]
    by_pair = sorted(arrivals, key=lambda arrival: (arrival[0] // each, arrival[1]))
    assert by_pair == sorted(arrivals, key=lambda a: (a[0] // each, a[1], a[0]))


@needs_iverilog
def test_only_the_bubble_keeps_a_full_ring_moving(tmp_path):
    """All send two columns on, so every queue of each row's ring fills."""
    targets = [u // 40 * 40 + (u + 16) % 40 for u in range(120) for _ in range(3)]
    assert len(routed(tmp_path, targets)[0]) == len(targets)
    text = (synthesis.rtl() / "torus_router.v").read_text()
    (without := tmp_path / "without.v").write_text(text.replace("DEPTH - 1;", "DEPTH;"))
    assert len(routed(tmp_path, targets, sources=[without])[0]) < len(targets)


def test_the_recorded_synthesis_is_of_this_verilog():
    assert synthesis.recorded().sources == synthesis.rtl_digest()


def test_synthesis_repeats_the_record():
    if not (LIBERTY.exists() and shutil.which("yosys")):
        pytest.skip("needs Yosys, and Debian's qflow-tech-osu018")
    found = synthesis.synthesise(LIBERTY, 180, ("wmac",)).units["wmac"]
    assert dict(found) == pytest.approx(dict(synthesis.recorded().units["wmac"]), rel=0.3)


@pytest.mark.parametrize(
    ("text", "node", "message"),
    [("module m;", 180, "in the Liberty format"), ("library(x) {}", 0, "positive number")],
)
def test_a_bad_library_is_named(cli, text, node, message):
    Path("cells.lib").write_text(text)
    ran = cli(f"synthesise cells.lib --node {node}")
    assert (ran.code, message in ran.err) == (2, True)
