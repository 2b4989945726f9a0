"""The real images. Building them all compiles the engine and the CUDA variants, so it is opt-in."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from batch import measured

from cipherbench import home
from cipherbench.host import machine
from cipherbench.measure.containers import docker, recipes
from cipherbench.measure.containers.images import provide
from cipherbench.measure.containers.recipes import ImageRecipes
from cipherbench.measure.containers.sandbox import Sandbox
from cipherbench.measure.job import make_job
from cipherbench.measure.runner import measure
from cipherbench.records import Cell
from cipherbench.store import Store, read_record
from cipherbench.variants import all_variants, find_variant
from cipherbench_toolchain.downloads import cufft_name

ROOT = Path(__file__).parents[2]
BASE, HELIB = os.environ.get("CIPHERBENCH_TEST_BASE"), os.environ.get("CIPHERBENCH_HELIB_PREFIX")
DRIVER = os.environ.get("CIPHERBENCH_CUDA_DRIVER", "")
GPU_VARIANTS = [name for name, v in all_variants().items() if v.device == "gpu" and v.library]
pytestmark = pytest.mark.skipif(
    not BASE, reason="builds every image: set CIPHERBENCH_TEST_BASE to a Debian 12 image"
)
needs_helib = pytest.mark.skipif(not HELIB, reason="set CIPHERBENCH_HELIB_PREFIX to HElib")


@pytest.fixture(autouse=True)
def bases(plain_environment, engine, monkeypatch):
    monkeypatch.setenv("CIPHERBENCH_BASE_IMAGE", BASE)
    monkeypatch.setenv("CIPHERBENCH_CUDA_DRIVER", DRIVER)
    monkeypatch.setenv("CIPHERBENCH_OPENFHE_PYTHON", "/absent")


def image_of(name):
    return provide(ImageRecipes().variant(find_variant(name)))


def output_of(*command, **keys):
    done = subprocess.run(command, capture_output=True, text=True, **keys)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def inside(image, script):
    return output_of(docker.command(), "run", "--rm", "--entrypoint=sh", image.id, "-ec", script)


def stored(folder=Path()):
    return [read_record(path) for path in folder.glob("results/*/records/*.json")]


def test_cpu_and_openfhe_compare_each_in_its_own_image(cli):
    ran = cli("compare openfhe cpu --params toy --containers")
    assert ran.code == 0, ran.err
    used = {record.cell.variant: record.provenance.image for record in stored()}
    assert used == {name: image_of(name).id for name in ("cpu", "openfhe")}
    assert [inside(image_of(name), "id -u") for name in used] == ["10001\n"] * 2


@pytest.mark.parametrize(
    ("variant", "workload", "params"),
    [("seal", "hmult", "seal-4096"), ("tfhe_rs", "encrypt", "toy-compare")],
)
def test_a_peer_runs_in_its_own_image(cli, variant, workload, params):
    ran = cli(f"run {workload} --variant {variant} --params {params} --containers --json")
    assert ran.code == 0, ran.err
    assert (ran.record["status"], ran.record["provenance"]["image"]) == ("ok", image_of(variant).id)


@pytest.mark.parametrize("how", ["make", "snakemake"])
def test_a_sweep_runs_in_images_once(tmp_path, how):
    shutil.copytree(ROOT / "workflows", tmp_path / "workflows")
    shutil.copy(ROOT / "Snakefile", tmp_path)
    make = ["make", "reproduce", "CONTAINERS=1", "-C", ROOT, "-o", "build", f"VENV={sys.prefix}"]
    snakemake = [f"{sys.prefix}/bin/snakemake", "--profile", "workflows/local", "--config"]
    command = {
        "make": [*make, f"ARGS=cipherbench-options --out {tmp_path}"],
        "snakemake": [*snakemake, "targets=cipherbench-options", "containers=true"],
    }[how]
    for _ in range(2):
        assert "measured on this machine" in output_of(*command, cwd=tmp_path)
        records = stored(tmp_path)
        assert len(records) == len({record.cell for record in records}) >= 4
        assert all(record.ok and record.provenance.image for record in records)
    built = {json.loads(path.read_text())["id"] for path in tmp_path.glob("results/*/images/*")}
    assert built == {record.provenance.image for record in records}


def test_a_users_workload_and_operands(cli):
    line = "run --variant cpu --params toy --json --input"
    given = ROOT / "examples/pairs.csv"
    native, contained = (cli(line, given, "hmult", *more) for more in ([], ["--containers"]))
    assert contained.record["output"] == pytest.approx(native.record["output"], abs=1e-4)
    ran = cli("run --variant cpu --params toy --containers", ROOT / "examples/cubic.py")
    assert (ran.code, image_of("cpu").id in ran.out) == (0, True), ran.err


def test_a_benchmark_of_lite_on_a_users_graph(cli):
    ran = cli("run sssp --variant cpu --containers --json --input", ROOT / "examples/roads.gr")
    assert ran.record["output"] == [0, 4, 6, 7, None]
    assert ran.record["provenance"]["image"] == image_of("cpu").id


@pytest.mark.parametrize(("form", "workload"), [("cpu", "pmult"), ("program", "ntt")])
def test_a_new_plugin_is_compiled_in_its_image(cli, form, workload):
    assert cli(f"variant new mine --form {form}").code == 0
    ran = cli(f"run {workload} --variant mine --params toy --containers --json")
    assert ran.code == 0, ran.err
    assert ran.record["provenance"]["image"] == image_of("mine").id
    assert not Path("plugins/mine/.build").exists()


def test_a_plugin_is_told_what_its_image_lacks_and_can_add_it(cli):
    cli("variant new mine --form program")
    manifest = Path("plugins/mine/variant.yaml")
    manifest.write_text(manifest.read_text().replace("[python, ", "[its-own-tool, "))
    ran = cli(line := "run ntt --variant mine --params toy --containers")
    assert ran.code == 4
    assert "needs the executable its-own-tool. A Dockerfile in its" in ran.err.splitlines()[-1]
    manifest.with_name("Dockerfile").write_text(
        "ARG PARENT\nFROM $PARENT\nRUN ln -s python /opt/venv/bin/its-own-tool\n"
    )
    assert cli(line).code == 0


def test_editing_python_compiles_nothing(tmp_path, monkeypatch):
    before = ImageRecipes()._stage("cpu-objects", {}).build(), image_of("cpu")
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        if line.startswith("!"):
            subprocess.run(["cp", "-a", "--parents", line[1:], tmp_path], cwd=ROOT, check=True)
    for name in ("src/cipherbench/measure/worker.py", "impls/openfhe/adapter.py"):
        with (tmp_path / name).open("a") as file:
            file.write("# Edited.\n")
    monkeypatch.setattr(recipes, "home", SimpleNamespace(data=lambda: tmp_path))
    assert ImageRecipes()._stage("cpu-objects", {}).build() == before[0]
    assert image_of("cpu") != before[1]
    times = "find /build -name '*.o' -printf '%p %Ts\\n' | sort"
    objects = inside(before[0], times)
    assert "server.cpp.o" in objects
    assert inside(ImageRecipes()._stage("cpu-package", {}).build(), times) == objects


def test_the_cuda_build_goes_on_from_the_cpu_build():
    times = "find /build -name '*.o' -printf '%p %Ts\\n'"
    stages = ["cpu-objects", "cuda-objects", "cuda-package"]
    cpu, cuda, package = (
        set(inside(ImageRecipes()._stage(s, recipes._cuda_arguments()).build(), times).splitlines())
        for s in stages
    )
    assert cpu < cuda == package


def test_an_installed_wheel_builds_the_same_images(tmp_path, bundle_build):
    make = ["make", "bundle", "-C", ROOT, "-o", f"{sys.prefix}/.base", f"VENV={sys.prefix}"]
    with bundle_build.lock:
        output_of(*make, "CUDA_ARCHS=none", f"BUNDLE={tmp_path}/wheels")
    output_of(sys.executable, "-m", "venv", tmp_path / "env")
    offline = ["--no-index", "--no-compile", "--find-links", tmp_path / "wheels"]
    output_of(tmp_path / "env/bin/pip", "install", *offline, "cipherbench")
    words = ["run", "hadd", "--variant", "cpu", "--params", "toy", "--containers", "--json"]
    expected = image_of("cpu").id
    record = json.loads(output_of(tmp_path / "env/bin/cipherbench", *words, cwd=tmp_path))
    assert record["provenance"]["image"] == expected


@needs_helib
def test_helib_cells_set_up_together_in_an_image_of_the_users_installation(tmp_path, monkeypatch):
    monkeypatch.setenv("CIPHERBENCH_HELIB_PREFIX", HELIB)
    names = [("compare", "toy-compare"), ("hmult", "toy-bgv")]
    cells = [Cell(workload=workload, params=params, variant="helib") for workload, params in names]
    store = Store(tmp_path, "here")
    records = measured(store, cells, containers=True)
    assert [(r.status, r.provenance.image) for r in records] == [("ok", image_of("helib").id)] * 2
    assert all("HElib" in record.description for record in records)
    assert inside(image_of("helib"), "id -u") == "10001\n"


@needs_helib
def test_cuhelibs_image_joins_the_users_helib_with_our_kernels(engine, monkeypatch):
    monkeypatch.setenv("CIPHERBENCH_HELIB_PREFIX", HELIB)
    sandbox = Sandbox(engine, image_of("cuhelib"), needs_gpu=bool(machine.gpu()))
    record = measure(replace(make_job("hmult", "toy-compare", "cuhelib"), sandbox=sandbox)).record
    assert record.ok if machine.gpu() else "driver" in record.reason, record.reason


@pytest.mark.parametrize("name", [*GPU_VARIANTS, "mine"])
def test_a_gpu_image_starts_and_loads_its_backend(cli, engine, name):
    cli("variant new mine --form cuda")
    image = image_of(name)
    assert inside(image, "id -u; nsys --version").startswith("10001\nNVIDIA Nsight Systems")
    sandbox = Sandbox(engine, image, needs_gpu=bool(machine.gpu()))
    record = measure(replace(make_job("hmult", "toy-bgv", name), sandbox=sandbox)).record
    if machine.gpu():
        assert record.ok, record.reason
    else:  # The CUDA runtime inside the backend is what finds no driver.
        assert (record.status, "driver" in record.reason) == ("card_unusable", True), record.reason


@pytest.mark.parametrize("name", ["plain", "lite", "tuned"])
def test_an_image_of_kernels_loads_them(engine, name):
    job = make_job("mm", "lite-toy", name)
    image = provide(ImageRecipes().variant(job.variant))
    assert "Nsight Compute" in inside(image, "ncu --version")
    sandbox = Sandbox(engine, image, needs_gpu=bool(machine.gpu()))
    record = measure(replace(job, sandbox=sandbox)).record
    assert record.ok if machine.gpu() else "cannot use the GPU" in record.reason, record.reason


def test_only_boostcoms_image_has_cufft():
    found = "ls /usr/local/cuda/lib64/libcufft.so.* || true"
    assert [name for name in GPU_VARIANTS if inside(image_of(name), found)] == ["boostcom"]
    name = cufft_name(int(recipes._cuda_arguments()["CUDA"]))
    load = f"import ctypes; ctypes.CDLL('/usr/local/cuda/lib64/{name}').cufftPlanMany"
    inside(image_of("boostcom"), f'python -c "{load}"')


def test_a_profile_is_taken_by_the_images_nsys(engine, monkeypatch):
    """With `cpu`, so that it needs no card. The export is whole, but has no kernels."""
    monkeypatch.setenv("CIPHERBENCH_NSYS", "/absent")
    cpu, sdk = image_of("cpu"), ImageRecipes()._stage("gpu-sdk", recipes._cuda_arguments()).build()
    sandbox = Sandbox(engine, replace(cpu, id=sdk.id), needs_gpu=False)
    job = make_job("hmult", "toy", "cpu", kind="profile")
    record = measure(replace(job, sandbox=sandbox)).record
    assert record.check, record.reason
    assert (record.status, "no such table" in record.reason) == ("no_kernel_data", True)


@pytest.mark.parametrize("runner", ["docker", "apptainer"])
def test_the_workflow_image_runs_the_whole_workflow(cli, tmp_path, monkeypatch, runner):
    if not shutil.which(runner):
        pytest.skip(f"needs {runner}")
    monkeypatch.setenv("CIPHERBENCH_HELIB_PREFIX", HELIB or "")
    monkeypatch.delenv("CIPHERBENCH_OPENFHE_PYTHON")
    assert cli("images workflow").code == 0
    if runner == "docker":
        tmp_path.chmod(0o777)
        run = ["docker", "run", "--rm", "--network=none", "--user=4321:4321"]
        run += [f"--volume={tmp_path}:/work", "cipherbench-workflow"]
    else:
        output_of("docker", "save", "--output", "workflow.tar", "cipherbench-workflow:latest")
        output_of("apptainer", "build", "workflow.sif", "docker-archive:workflow.tar")
        run = ["apptainer", "exec", "--cleanenv", "--no-privs", "workflow.sif"]
    entrants = ["openfhe", "cpu", *["helib"] * bool(HELIB)]
    output_of(*run, "cipherbench", "compare", *entrants, "--params", "toy-bgv")
    assert {record.cell.variant for record in stored() if record.ok} == set(entrants)
    snakemake = ["snakemake", "-s", "/opt/workflow/Snakefile"]
    snakemake += ["--profile", "/opt/workflow/workflows/local"]
    said = output_of(*run, *snakemake, "--config", "targets=cipherbench-options")
    assert "measured on this machine" in said
    assert {record.provenance.commit for record in stored()} == {home.build().commit}
    owners = {path.stat().st_uid for path in tmp_path.glob("results/**/*")}
    assert owners == {4321 if runner == "docker" else os.getuid()}
    for large in tmp_path.glob("workflow.*"):
        large.unlink()
