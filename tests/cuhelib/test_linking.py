"""How the build wraps an HElib, or refuses one. A few lines of C++ stand in for the library."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "impls/cuhelib"
WRAPPED, REPLACED = (
    re.findall(rf'{macro}\(\s*"(_Z\w+)"', (FOLDER / "wrappers.cpp").read_text())
    for macro in ("WRAP", "REPLACED")
)
FIRST, SECOND = REPLACED


def run(*words):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


def compiled(name, text):
    Path(f"{name}.cpp").write_text(text)
    run("g++", "-O2", "-fPIC", "-c", f"{name}.cpp")
    return f"{name}.o"


def archive(wrapped):
    """`caller` reaches one function in another file, and two in its own."""
    others = "".join(f'extern "C" int {symbol}() {{ return 1; }}\n' for symbol in wrapped)
    own = f"""extern "C" {{
        int {WRAPPED[0]}();
        int caller();
        int padding() {{ return 5; }}
        int {FIRST}() {{ return 2; }}
        int {SECOND}() {{ return 3; }}
        int caller() {{ return 10000 * {WRAPPED[0]}() + 100 * {FIRST}() + {SECOND}(); }} }}"""
    run("ar", "rcs", "libhelib.a", compiled("others", others), compiled("own", own))
    return Path("libhelib.a").absolute()


def wrapping(library):
    Path("try.cmake").write_text(
        f"include({FOLDER}/Wrapping.cmake)\ncuhelib_wrapping({library} reason options objects)\n"
        'message("${reason}|${options}|${objects}")'
    )
    tools = (f"-DCMAKE_{name.upper()}={name}" for name in ("nm", "ar", "objdump", "objcopy"))
    cmake = shutil.which("cmake", path=Path(sys.executable).parent) or "cmake"
    return run(cmake, *tools, "-P", "try.cmake").strip().split("|")


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_calls_across_files_and_within_one_reach_us_and_we_reach_the_originals():
    reason, options, objects = wrapping(library := archive(WRAPPED))
    assert (reason, len(options.split(";"))) == ("", len(WRAPPED))
    main = f"""#include <cstdio>
        extern "C" {{
        int caller(), __real_{WRAPPED[0]}(), __real_{FIRST}(), __real_{SECOND}();
        int __wrap_{WRAPPED[0]}() {{ return 10 + __real_{WRAPPED[0]}(); }}
        int {FIRST}() {{ return 20 + __real_{FIRST}(); }}
        int {SECOND}() {{ return 30 + __real_{SECOND}(); }} }}
        int main() {{ std::printf("%d", caller()); }}"""
    flags = options.replace("LINKER:", "-Wl,").split(";")
    run("g++", compiled("main", main), objects, library, *flags, "-o", "program")
    assert run("./program") == "112233"


def test_a_shared_helib_is_refused():
    assert "BUILD_SHARED=OFF" in wrapping("/opt/helib/lib/libhelib.so.2.2.0")[0]


def test_a_helib_with_other_symbols_is_refused():
    assert f"lacks the symbol {WRAPPED[-1]}" in wrapping(archive(WRAPPED[:-1]))[0]
