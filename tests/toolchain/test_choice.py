"""Which CUDA compiler is taken, on machines that are made of scripts and a mock NVML."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from cipherbench import home
from cipherbench_toolchain import compilers, downloads, targets
from cipherbench_toolchain.choice import Choice, choose
from cipherbench_toolchain.compilers import UnusableError

NVCC = """#!/bin/sh
case "$1" in
--version) echo "Cuda compilation tools, release {release}, V{release}.1" ;;
--list-gpu-code) echo sm_75 sm_80 sm_86 sm_89 sm_90 {newer} ;;
*) if [ "$("${{1#*=}}")" -gt {gcc} ]; then
     echo "error: unsupported GNU version! gcc versions later than {gcc} are not supported!"
     exit 1
   fi ;;
esac
"""
NEWEST_GCC = {"11.8": 11, "12.0": 12, "12.4": 13, "12.9": 14, "13.0": 15, "13.5": 16, "14.0": 16}


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.fixture
def host(tmp_path, monkeypatch, nvml):
    """A machine with g++ 12, glibc 2.36 and no nvcc. Its downloads are noted in `fetched`."""

    def nvcc(release, folder="."):
        newer = "sm_100 sm_120" if float(release) >= 12.8 else ""
        text = NVCC.format(release=release, newer=newer, gcc=NEWEST_GCC[release])
        return program(tmp_path / folder / "bin/nvcc", text)

    def gcc(version, name="g++"):
        program(tmp_path / "bin" / name, f"#!/bin/sh\necho {version}\n")

    def download(major, requirements):
        fetched.append(major)
        return nvcc({12: "12.9", 13: "13.5"}[major], f"download-{major}")

    def chosen(like=None, **machine):
        nvml(**machine)
        return choose(targets.wanted(), tmp_path, like)

    fetched = []
    for name in ("CUDACXX", "CUDAHOSTCXX", "CXX", "CUDA_PATH", "CUDA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(compilers, "SYSTEM_TOOLKITS", tmp_path / "local")
    monkeypatch.setattr(compilers.sysconfig, "get_path", lambda name: tmp_path)
    monkeypatch.setattr(compilers, "glibc", lambda: (2, 36))
    monkeypatch.setattr(downloads, "nvcc", download)
    gcc(12)
    return SimpleNamespace(nvcc=nvcc, gcc=gcc, chosen=chosen, fetched=fetched)


@pytest.mark.parametrize(
    ("installed", "driver", "card", "taken", "why"),
    [
        (None, "580.65.06", "9.0", "13.5", "CUDA 13 from PyPI was downloaded"),
        (None, "535.183.01", "8.0", "12.9", "from 580 on, and the driver is 535"),
        (None, "550.54", "8.6", "12.9", "CUDA 12 from conda-forge was downloaded"),
        (None, "570.1", "12.0", "12.9", "the driver is 570"),
        ("12.0", "535.1", "8.9", "12.0", "it is installed here"),
        ("12.0", "590.1", "9.0", "12.0", "it is installed here"),
        ("13.0", "570.1", "9.0", "12.9", "nvcc: CUDA 13 needs a driver from 580 on"),
        ("12.4", "580.1", "12.0", "13.5", "CUDA 12.4.1 cannot compile for sm_120"),
        ("12.4", "570.1", "10.0", "12.9", "cannot compile for sm_100"),
        ("11.8", "580.1", "8.0", "13.5", "it is CUDA 11.8.1, and the code needs CUDA 12 or 13"),
        ("14.0", "620.1", "9.0", "13.5", "it is CUDA 14.0.1"),
    ],
)
def test_the_compiler_follows_the_driver_and_the_card(host, installed, driver, card, taken, why):
    if installed:
        host.nvcc(installed)
    choice = host.chosen(driver=driver, cards=[card])
    assert (choice.compiler.version, choice.archs) == (f"{taken}.1", (card.replace(".", ""),))
    assert why in str(choice)
    assert host.fetched == ([] if taken == installed else [int(taken[:2])])
    assert Choice.from_json(choice.to_json()) == choice


@pytest.mark.parametrize(
    ("machine", "is_wanted", "why"),
    [
        ({"driver": "525.60"}, True, "needs a driver from 535 on, and the driver is 525: update"),
        ({"cards": ["7.5", "6.1"]}, False, "no GPU of compute capability 8.0 or more"),
        ({"error": 12}, False, "no NVIDIA GPU was found"),
    ],
)
def test_nothing_is_downloaded_for_a_machine_that_could_not_run_it(host, machine, is_wanted, why):
    choice = host.chosen(**machine)
    assert (choice.compiler, bool(choice.archs), host.fetched) == (None, is_wanted, [])
    assert why in str(choice)


def test_every_supported_card_is_built_for(host):
    assert host.chosen(cards=["12.0", "7.5", None, "8.6", "8.6"]).archs == ("86", "120")


def test_an_old_toolkit_off_the_path_gives_way_to_a_newer_one(host):
    host.nvcc("11.8", "local/cuda")
    host.nvcc("12.0", "local/cuda-12.0")
    newest = host.nvcc("12.4", "local/cuda-12.4")
    assert host.chosen().compiler.nvcc == str(newest)


def test_an_older_gcc_is_found_for_an_nvcc_that_needs_one(host):
    host.nvcc("12.0")
    for version in (10, 11, 12, 13):
        host.gcc(version, f"g++-{version}")
    host.gcc(14)
    found = host.chosen().compiler
    assert (found.version, Path(found.host).name) == ("12.0.1", "g++-12")


def test_a_gcc_that_is_taken_and_then_fails_is_what_the_reason_names(host, monkeypatch):
    def trial(compiler, arch):
        too_new = compiler.host_version == "13"
        raise UnusableError("gcc versions later than 12 are not supported" if too_new else "no ld")

    monkeypatch.setenv("CUDACXX", str(host.nvcc("12.0")))
    monkeypatch.setattr(compilers, "_try", trial)
    host.gcc(13)
    host.gcc(12, "g++-12")
    assert host.chosen().reason.endswith("fails on a small program with g++-12 12: no ld")


def test_a_gcc_that_is_too_new_is_named_with_the_one_to_install(host):
    host.gcc(15)
    choice = host.chosen(driver="550.1")
    assert choice.compiler is None
    assert "it takes no g++ after 14, and g++ is 15: install g++-14" in choice.reason


@pytest.mark.parametrize(
    ("release", "glibc", "is_hidden"),
    [
        ("12.9", (2, 41), True),
        ("13.0", (2, 42), True),
        ("13.5", (2, 42), False),
        ("12.0", (2, 39), False),
    ],
)
def test_glibcs_new_functions_are_hidden_only_from_an_nvcc_that_they_clash_with(
    host, monkeypatch, release, glibc, is_hidden
):
    host.nvcc(release)
    monkeypatch.setattr(compilers, "glibc", lambda: glibc)
    folders = [Path(flag[2:]) for flag in host.chosen().compiler.flags if flag.startswith("-I")]
    assert [(f / "bits/libc-header-start.h").exists() for f in folders] == [True] * is_hidden


def test_the_compiler_that_a_user_names_is_the_only_one_tried(host, monkeypatch, tmp_path):
    host.nvcc("13.0")
    named = host.nvcc("12.4", "mine")
    (tmp_path / "mine/lib").mkdir()
    (tmp_path / "mine/lib/libcudart_static.a").touch()  # As in PyPI's, where nvcc does not look.
    monkeypatch.setenv("CUDACXX", str(named))
    found = host.chosen().compiler
    assert (found.nvcc, found.flags) == (str(named), (f"-L{tmp_path / 'mine/lib'}",))
    monkeypatch.setenv("CUDACXX", "/absent/nvcc")
    choice = host.chosen()
    assert (choice.compiler, host.fetched) == (None, [])
    assert "Not CUDACXX = /absent/nvcc: /absent/nvcc: No such file" in choice.reason


def test_a_plugin_gets_a_compiler_that_can_link_the_engine(host):
    built = host.chosen(driver="550.1").compiler
    host.nvcc("13.0")
    assert host.chosen(like=built).compiler == built
    Path(built.nvcc).unlink()
    host.nvcc("12.4", "local/cuda")
    choice = host.chosen(like=built)
    assert (choice.compiler.version, host.fetched) == ("12.9.1", [12, 12])
    assert choice.reason.count("cannot link code from CUDA 12.9.1") == 2


def test_a_build_for_another_machine_takes_its_settings(host, monkeypatch):
    monkeypatch.setenv(targets.ARCHS_VARIABLE, "9.0, sm_80;90")
    monkeypatch.setenv(targets.DRIVER_VARIABLE, "535.183.01")
    choice = host.chosen(error=12)
    assert (choice.compiler.major, choice.archs) == (12, ("80", "90"))


@pytest.mark.parametrize(
    ("name", "value"),
    [(targets.ARCHS_VARIABLE, v) for v in ("75", "hopper", "90;")]
    + [(targets.DRIVER_VARIABLE, v) for v in ("12.2", "new")],
)
def test_a_bad_setting_is_named(nvml, monkeypatch, name, value):
    nvml()
    monkeypatch.setenv(name, value)
    with pytest.raises(targets.BadSettingError, match=f"^{name} = {value}: must be"):
        targets.wanted()


def test_a_download_that_fails_or_is_interrupted_starts_again(tmp_path, monkeypatch):
    monkeypatch.setenv(downloads.FOLDER_VARIABLE, str(tmp_path))
    endings = [UnusableError("no network"), KeyboardInterrupt(), None]

    def pip(scratch, _, folder, *more):
        assert not folder.exists()
        program(folder / "nvidia/cu13/bin/nvcc", "")
        if ending := endings.pop(0):
            raise ending

    monkeypatch.setattr(downloads, "_pip", pip)
    pins = home.data() / "requirements"
    with pytest.raises(UnusableError, match="could not be downloaded: no network"):
        downloads.nvcc(13, pins)
    with pytest.raises(KeyboardInterrupt):
        downloads.nvcc(13, pins)
    assert downloads.nvcc(13, pins) == downloads.nvcc(13, pins)
    assert (endings, list(tmp_path.glob("partial-*"))) == ([], [])


def test_a_tool_is_explained_by_its_first_error():
    script = "print('note'); print('a.cu(3): error: it is wrong'); exit('1 error detected')"
    with pytest.raises(UnusableError, match=r"^a\.cu\(3\): error: it is wrong$"):
        compilers.output_of([sys.executable, "-c", script])


@pytest.mark.parametrize(
    ("arch", "flag"),
    [
        ("86", "compute_86,code=[compute_86,sm_86]"),
        ("90a-real", "compute_90a,code=sm_90a"),
        ("120-virtual", "compute_120,code=compute_120"),
    ],
)
def test_a_plugin_is_compiled_for_what_cmake_made_of_an_architecture(nvml, arch, flag):
    nvml()
    assert list(map(targets.code_flag, targets.wanted(arch).archs)) == [
        f"--generate-code=arch={flag}"
    ]
