#!/bin/sh
# Puts OpenFHE's wheel in the given folder, under an interpreter that it was built for.
set -eu
target=$1
works() { "$1" -c 'import numpy, openfhe' 2>/dev/null; }
if works "${CIPHERBENCH_OPENFHE_PYTHON:-$target/bin/python}"; then exit 0; fi

try() { # An interpreter, a condition on it, and the wheel that needs both.
  "$1" -c "import platform, sys; sys.exit(not ($2))" 2>/dev/null || return 0
  "$1" -m venv --clear "$target" &&
    "$target/bin/python" -m pip install --quiet --no-compile numpy==2.2.6 "openfhe==$3" &&
    works "$target/bin/python" && exit 0
  return 0
}
for python in python3.10 "$(pyenv root 2>/dev/null || true)"/versions/3.10*/bin/python; do
  try "$python" 'sys.version_info[:2] == (3, 10)' 1.6.1.0.22.4
done
try python3.12 '[*map(int, platform.libc_ver()[1].split("."))] >= [2, 38]' 1.6.1.0.24.4
if [ "$(uname -m)" = x86_64 ]; then # Any other Python gets 3.10 from conda-forge.
  root=$(dirname "$0")/../..
  conda=$(realpath "$target")-python
  rm -rf "$conda"
  python3 -m venv --clear "$target" &&
    "$target/bin/python" -m pip install --quiet --requirement "$root/requirements/rattler.txt" &&
    "$target/bin/python" -I "$root/src/cipherbench_toolchain/conda.py" "$conda" python=3.10 &&
    try "$conda/bin/python" True 1.6.1.0.22.4
fi
echo "OpenFHE's wheel needs x86-64, and Python 3.10 from conda-forge; its cells are skipped." >&2
exit 1
