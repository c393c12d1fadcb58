#!/usr/bin/env bash
# Installs the Python package as a user would, from a wheel and from the last commit's git URL, and
# tests each outside the checkout. It takes the interpreter that the wheel is then installed for.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

find_compilers
[[ $llvm == "$deps/conda" ]] || apt_install libzstd-dev
export CMAKE_PREFIX_PATH=$llvm CMAKE_BUILD_PARALLEL_LEVEL=$(nproc)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/python"
cp -r "$root"/{README.md,docs,examples} "$work"
cp -r "$root/python/tests" "$work/python"

# try PYTHON REQUIREMENT
try() {
  say "Installing $2 for $("$1" --version)"
  "$1" -m venv --clear "$work/venv"
  "$work/venv/bin/pip" install --quiet "$2" pytest
  (cd "$work" && venv/bin/python -m pytest -q python/tests)
}

"$python" -m venv "$work/venv"
"$work/venv/bin/pip" wheel --quiet --no-deps --wheel-dir "$build/wheel" "$root"
wheel=$(ls -t "$build"/wheel/axle_gpu-*.whl | head -n 1)
(($(stat -c %s "$wheel") < 100000000)) || die "$wheel has over 100 MB"
try "${1:-$python}" "$wheel"
try "$python" "git+file://$root"
