"""`variant new` and `variant check`, on the scaffolds and on faults put into them."""

import re
import shutil
from pathlib import Path

import pytest
from backends import skip_if_declined

from cipherbench.conformance.calls import KERNELS
from cipherbench.host import machine
from cipherbench.variants import all_variants

ROOT = Path(__file__).parents[2]
ON_A_CARD = [pytest.mark.gpu, pytest.mark.skipif(not machine.gpu(), reason="needs an NVIDIA GPU")]


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


@pytest.fixture(scope="module")
def faulty_folder(tmp_path_factory):
    return shutil.copytree(
        Path(__file__).with_name("faulty"), tmp_path_factory.mktemp("p") / "faulty"
    )


@pytest.fixture
def faulty(cli, faulty_folder, monkeypatch):
    """Checks a backend with one fault. It is compiled once for all of these tests."""
    monkeypatch.setenv("CIPHERBENCH_VARIANT_PATH", str(faulty_folder.parent))
    return lambda fault, flags="": cli(f"variant check faulty --set fault={fault} {flags}")


def test_the_suite_has_every_arithmetic_call_of_a_backend():
    header = (ROOT / "impls/engine/include/cipherbench/backend.hpp").read_text()
    assert set(re.findall(r"virtual void (\w+)\((?:Operator \w+, )?const Polys& ", header)) == {
        *KERNELS,
        "upload",
    }


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        (
            "last_value",
            r"Polynomial 3, limb 0 .* position 1023 is .* There a = \d+, b = \d+\. 1 of",
        ),
        ("unreduced", r"add; .*operands of 0, 1, q / 2 and q - 1.* There a = \d+, b = \d+"),
        ("one_level", r"level 2"),
        ("narrow_prime", r"ring 'mixed'.* 20 bits"),
        ("unwritten", r"subtract; "),
        ("in_place", r"with out = b"),
        ("operand", r"It wrote to its operand a"),
        ("neighbour", r"strided views\. It wrote outside its result"),
    ],
)
def test_a_difference_is_named_with_its_kernel_and_operand(faulty, fault, named):
    ran = faulty(fault, "--only tensor --only combine")
    assert ran.code == 3
    assert re.search(f"faulty: combine differs: .*{named}", ran.err), ran.err


def test_a_crash_and_a_hang_are_named_with_their_case(faulty):
    ran = faulty("crash", "--only combine")
    assert ran.code == 4
    assert re.search("combine failed: multiply; ring '48-bit'.*Aborted", ran.err)
    ran = faulty("hang", "--only combine --timeout 6s")
    assert (ran.code, "still running when the 6 s" in ran.err) == (4, True)


def test_a_backend_that_declines_everything_does_not_pass(faulty):
    ran = faulty("declines", "--only combine --only hadd")
    assert (ran.code, "ran no case" in ran.err) == (4, True)


def test_a_call_that_is_skipped_says_why(faulty):
    ran = faulty("none", "--only scaled_tensor --only combine")
    assert re.search(r"scaled_tensor +skipped +none of the variant's schemes", ran.out)


def test_a_wrong_workload_is_named_too(faulty):
    assert faulty("none", "--only hadd").code == 0
    ran = faulty("unwritten_sum", "--only hadd")
    assert (ran.code, "hadd differs: toy" in ran.err) == (3, True)


def test_an_edit_to_a_header_outside_the_folder_is_compiled(cli):
    assert cli("variant new mine").code == 0
    Path("fault.hpp").write_text("constexpr int kFault = 0;\n")
    edit("plugins/mine/backend.cpp", '#include "cpu_', '#include "../../fault.hpp"\n#include "cpu_')
    edit("plugins/mine/backend.cpp", "m.multiply(x[i], y[i])", "m.multiply(x[i], y[i]) ^ kFault")
    assert cli("variant check mine --only combine").code == 0
    edit("fault.hpp", "0", "1")
    assert cli("variant check mine --only combine").code == 3


@pytest.mark.parametrize("workload", ["keygen", "encrypt", "decrypt"])
def test_a_program_gets_the_key_holders_work_only_if_it_names_it(cli, workload):
    cli("variant new mine --form program")
    edit("plugins/mine/variant.yaml", "workloads: [ntt]", "workloads: null")
    unnamed = all_variants()["mine"]
    assert (unnamed.runs("hmult", "ckks"), unnamed.runs(workload, "ckks")) == (True, False)
    edit("plugins/mine/variant.yaml", "workloads: null", f"workloads: [{workload}]")
    assert all_variants()["mine"].runs(workload, "ckks")


def test_the_cuda_scaffold_passes_and_a_fault_in_its_kernel_shows(cli):
    assert cli("variant new mine --form cuda").code == 0
    ran = cli("variant check mine" + " --only combine --only multiply" * (not machine.gpu()))
    assert (ran.code, "mine passes" in ran.out) == (0, True), ran.err
    assert ("emulator" in ran.out) == (not machine.gpu())
    edit("plugins/mine/backend.cu", "poly / repeat", "poly % b_count")
    edit(
        "plugins/mine/backend.cu",
        "u32 repeat) {",
        "u32 repeat) {\nu32 b_count = gridDim.z / repeat;",
    )
    ran = cli("variant check mine --only combine")
    assert (ran.code, "combine differs: multiply, with a shorter b" in ran.err) == (3, True)


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=ON_A_CARD) for n, v in all_variants().items() if v.device == "gpu"],
)
def test_our_gpu_variants_conform(cli, name):
    if name == "dsm":
        skip_if_declined(name)
    variant = all_variants()[name]
    if variant.program and variant.obstacle():
        pytest.skip(f"{name} {variant.obstacle()}")
    subjects = [*KERNELS] * bool(variant.library) + ["sssp"] * bool(variant.kernels)
    ran = cli(f"variant check {name}", *(f"--only={subject}" for subject in subjects))
    assert ran.code == 0, ran.err


def test_the_program_scaffold_passes_and_is_compared(cli):
    assert cli("variant new mine --form program").code == 0
    assert re.search(r"ntt +ok", cli("variant check mine").out)
    ran = cli("compare cpu mine --workload ntt --params toy")
    assert (ran.code, "no speedup" in ran.out) == (0, False)
    edit("plugins/mine/program.py", "low - high", "high - low")
    ran = cli("variant check mine")
    assert (ran.code, "ntt differs" in ran.err) == (3, True)


def test_a_program_in_another_language_is_built_and_run(cli):
    cli("variant new mine --form program")
    answer = r"{\"protocol\": 1, \"status\": \"unsupported\", \"reason\": \"said in C\"}"
    Path("plugins/mine/main.c").write_text(
        "#include <libgen.h>\n#include <stdio.h>\n#include <unistd.h>\n"
        "int main(int n, char** v) {\n"
        f'  return chdir(dirname(v[1])) || fputs("{answer}", fopen("response.json", "w")) < 0;\n'
        "}\n"
    )
    built = "command: [main]\n  build: [gcc, main.c, -o, main]"
    edit("plugins/mine/variant.yaml", "command: [python, program.py]", built)
    for words in ("said in C", "said again"):
        edit("plugins/mine/main.c", "said in C", words)
        assert cli("run ntt --variant mine --params toy --json").record["reason"] == words


def test_a_compile_error_is_shown_and_costs_only_that_variant(cli):
    cli("variant new mine")
    Path("plugins/mine/backend.cpp").write_text("int broken = ;\n")
    ran = cli("variant check mine")
    assert ran.code == 4
    assert re.search(r"mine does not build: \S*backend.cpp:1:", ran.err)
    assert cli("run hadd --variant cpu --params toy").code == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("variant new ../up", "use a letter"),
        ("variant new CPU", "already a variant"),
        ("variant new notes", "already exists"),
        ("variant check absent", "must be one of"),
        ("variant check cpu --only absent", "must be one of copy"),
        ("variant check cpu --set absent=1", "no such option"),
    ],
)
def test_bad_input_loses_nothing(cli, line, message):
    Path("plugins/notes").mkdir(parents=True)
    Path("plugins/notes/variant.txt").write_text("mine")
    ran = cli(line)
    assert (ran.code, message in ran.err) == (2, True), ran.err
    assert sorted(map(str, Path().rglob("*.*"))) == ["plugins/notes/variant.txt"]


@pytest.mark.parametrize("text", ["", "[1]", "compile: [a.cpp]", "device: {", "just words"])
def test_a_bad_manifest_is_named(cli, text):
    cli("variant new mine")
    Path("plugins/mine/variant.yaml").write_text(text)
    ran = cli("variant check mine")
    assert (ran.code, "mine/variant.yaml" in ran.err) == (2, True)
