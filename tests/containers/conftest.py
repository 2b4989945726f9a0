import io
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest

from cipherbench import home
from cipherbench.errors import CannotMeasure
from cipherbench.measure.containers import docker, recipes
from cipherbench.measure.containers.sandbox import CELL_LABEL
from cipherbench.variants import SEARCH_PATH

HERE = Path(__file__).parent
LOADED = """
import io, sys, json, runpy, pkgutil, socket, threading, encodings.ascii, encodings.utf_8_sig
import numpy, cipherbench_kit, ctypes, subprocess, shutil, importlib.metadata, email.parser
importlib.metadata.version("numpy")
numpy.save(file := io.BytesIO(), [1]), file.seek(0), numpy.load(file)
for module in list(sys.modules.values()):
    print(getattr(module, "__file__", ""), getattr(module, "__cached__", ""), sep="\\n")
"""


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in ("BASE_IMAGE", "CUDA_ARCHS", "CUDA_DRIVER", "HELIB_PREFIX"):
        monkeypatch.delenv(f"CIPHERBENCH_{name}", raising=False)


@pytest.fixture(scope="session")
def engine():
    try:
        return docker.engine()
    except CannotMeasure as error:
        pytest.skip(str(error))


@pytest.fixture
def cells_of():
    """The containers of an image's cells, running or not."""

    def find(image):
        filters = [f"--filter=label={CELL_LABEL}", f"--filter=ancestor={image}"]
        return docker.ask("ps", "--all", "--quiet", *filters).stdout.split()

    return find


@pytest.fixture(scope="session")
def tiny_base(engine):
    """An image of this interpreter, with only the files that the mock loads. It needs no pull."""
    python = os.path.realpath(sys.executable)
    loaded = subprocess.check_output([sys.executable, "-c", LOADED], text=True).splitlines()
    programs = [python, *filter(lambda path: path.endswith(".so"), loaded)]
    linked = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    libraries = set(map(os.path.normpath, re.findall(r"(/\S+) \(0x", linked)))
    archive, site = io.BytesIO(), sysconfig.get_path("purelib")
    with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:
        for path in filter(os.path.isfile, {python, *loaded, *libraries}):
            # Not at their own paths, which may be under the /tmp that a cell hides.
            tar.add(path, path if Path(path).name.startswith("ld-linux") else f"host{path}")
        tar.add(numpy_facts := next(Path(site).glob("numpy-*/METADATA")), f"host{numpy_facts}")
        link = tarfile.TarInfo("tiny/python3")
        link.type, link.linkname = tarfile.SYMTYPE, f"/host{python}"
        tar.addfile(link)
        # Rootless Docker would make the folders that are only implied, and let nobody enter them.
        for name in sorted({str(p) for file in tar.getnames() for p in Path(file).parents[:-1]}):
            folder = tarfile.TarInfo(name)
            folder.type, folder.mode = tarfile.DIRTYPE, 0o755
            tar.addfile(folder)
    folders = {f"/host{Path(path).parent}" for path in libraries}
    mark = uuid.uuid4().hex[:8]
    settings = [
        "ENV PATH=/tiny",
        f"ENV PYTHONPATH=/host{site}",
        f"ENV LD_LIBRARY_PATH={':'.join(folders)}",
        f"LABEL cipherbench.test={mark}",
    ]
    command = [
        docker.command(),
        "import",
        *(f"--change={s}" for s in settings),
        "-",
        f"tiny-{mark}",
    ]
    subprocess.run(command, input=archive.getvalue(), check=True, capture_output=True)
    yield f"tiny-{mark}"
    docker.ask("image", "prune", "--all", "--force", f"--filter=label=cipherbench.test={mark}")


@pytest.fixture(scope="session")
def tiny_files(tmp_path_factory):
    """Definitions that stand in for `containers/`, and the mock as a plug-in for them."""
    root = tmp_path_factory.mktemp("tiny")
    (root / ".dockerignore").write_text("*\n!containers\n")
    (root / "containers").mkdir()
    (root / "containers/Dockerfile").write_text(
        "ARG BASE_IMAGE\nFROM $BASE_IMAGE AS cpu-sdk\n"
        "FROM $BASE_IMAGE AS cpu-package\nCOPY absent /\n"
        "FROM cpu-package AS cpu\nFROM cpu-package AS gme\n"
    )
    (root / "containers/plugin.Dockerfile").write_text(
        'ARG PARENT\nFROM $PARENT\nCOPY . /plugin\nENTRYPOINT ["python3", "/plugin/probe.py"]\n'
    )
    plugin = shutil.copytree(HERE.parent / "mock/mock", root / "plugins/mock")
    shutil.copy(HERE / "probe.py", plugin)
    manifest = (plugin / "variant.yaml").read_text().replace("workloads: [hadd]\n", "")
    # No Python outside the image could run it.
    manifest = manifest.replace("imports: [numpy]", "imports: [only_in_the_image]\n  pauses: true")
    (plugin / "variant.yaml").write_text(manifest)
    return root


@pytest.fixture
def tiny(tiny_base, tiny_files, monkeypatch):
    monkeypatch.setattr(recipes, "home", SimpleNamespace(data=lambda: tiny_files, build=home.build))
    monkeypatch.setenv("CIPHERBENCH_BASE_IMAGE", tiny_base)
    monkeypatch.setenv(SEARCH_PATH, str(tiny_files / "plugins"))
    return tiny_files
