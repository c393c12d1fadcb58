# shellcheck shell=bash
# Sourced by demo.sh, install.sh, test.sh and lint.sh. Finds or installs what the build needs.
#
# LLVM 22 comes from apt where apt has it, and else from conda-forge into build/deps/conda.
# AXLE_PACKAGES=apt or conda makes that choice. CUDA's files come from a toolkit, and else from
# NVIDIA's wheels into build/deps/cuda. AXLE_CUDA=wheels ignores any toolkit.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${AXLE_BUILD_DIR:-$root/build}
deps=$build/deps

say() { printf '==> %s\n' "$*"; }
have() { command -v "$1" >/dev/null; }
die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    have sudo || die "this needs root, and there is no sudo: $*"
    sudo "$@"
  fi
}

# Installs those of the packages that are missing. Returns 1 if apt does not offer them all.
apt_install() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "Installing with apt: ${missing[*]}"
  as_root apt-get update -qq || say "Some of apt's package lists could not be updated"
  apt-get install --simulate --no-install-recommends "${missing[@]}" >/dev/null || return 1
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}" || die "apt failed"
}

use_apt() {
  have apt-get && apt_install ca-certificates cmake g++ git make ninja-build pkgconf python3 \
    python3-dev python3-venv clang-22 lld-22 llvm-22-dev llvm-22-tools libclang-22-dev libclang-cpp22-dev \
    libclang-rt-22-dev zlib1g-dev ||
    return 1
  llvm=/usr/lib/llvm-22
  cc=/usr/bin/clang-22
  cxx=/usr/bin/clang++-22
  python=/usr/bin/python3
}

# conda_install MARK PACKAGE...: installs into build/deps/conda, unless it has the file MARK.
conda_install() {
  local prefix=$deps/conda mark=$1 verb=install conda
  shift
  [[ -e $prefix/$mark ]] && return
  conda=$(type -P micromamba mamba conda | head -n 1) || true
  conda=${conda:-${MAMBA_EXE:-${CONDA_EXE:-}}}
  [[ $conda ]] || die "LLVM 22 is not available from apt; install micromamba or conda, and retry"
  say "Installing from conda-forge into $prefix: $*"
  [[ -e $prefix/complete ]] || { rm -rf "$prefix" && verb=create; }
  "$conda" "$verb" --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
  touch "$prefix/$mark"
}

use_conda() {
  llvm=$deps/conda
  cc=$llvm/bin/clang
  cxx=$llvm/bin/clang++
  python=$llvm/bin/python3
  # Built against the oldest supported libstdc++, the runtime links with the system's g++ too.
  conda_install complete {llvmdev,clangdev,clangxx,clang-tools,llvm-tools,lld,lit,compiler-rt}"=22.1" \
    gxx=12 cmake git make ninja pkgconf python=3.12 pip zlib zstd libxml2-devel
  PATH=$llvm/bin:$PATH
}

find_compilers() {
  case ${AXLE_PACKAGES:-} in
    apt) use_apt || die "apt does not offer LLVM 22" ;;
    conda) use_conda ;;
    "") if [[ -e $deps/conda/complete ]] || ! use_apt; then use_conda; fi ;;
    *) die "AXLE_PACKAGES must be apt or conda" ;;
  esac
}

# pip_install NAME PACKAGE...: installs from PyPI into the folder build/deps/NAME, once.
pip_install() {
  local folder=$deps/$1
  shift
  [[ -e $folder/complete && $(<"$folder/complete") == "$*" ]] && return
  say "Installing with pip into $folder: $*"
  [[ -x $deps/venv/bin/pip ]] || "$python" -m venv "$deps/venv"
  rm -rf "$folder"
  "$deps/venv/bin/python" -m pip install --quiet --disable-pip-version-check --only-binary :all: \
    --target "$folder" "$@"
  echo "$*" >"$folder/complete"
}

is_toolkit() {
  [[ -e $1/include/cuda.h && -e $1/nvvm/libdevice/libdevice.10.bc && -x $1/bin/ptxas ]] &&
    (($(awk '$2 == "CUDA_VERSION" { print $3; exit }' "$1/include/cuda.h") >= 12040))
}

find_cuda() {
  if [[ ${AXLE_CUDA:-} != wheels && ! -e $deps/cuda/complete ]]; then
    local ptxas
    ptxas=$(type -P ptxas) || true
    for cuda in "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${ptxas%/bin/ptxas}" /usr/local/cuda /opt/cuda; do
      [[ $cuda ]] && is_toolkit "$cuda" && return
    done
  fi
  pip_install cuda nvidia-nvvm==13.0.88 nvidia-cuda-nvcc==13.0.88 nvidia-cuda-runtime==13.0.96 \
    nvidia-nvtx==13.0.85
  cuda=$deps/cuda/nvidia/cu13
  is_toolkit "$cuda" || die "NVIDIA's wheels did not bring cuda.h, libdevice and ptxas to $cuda"
}

# For the tests. Debian's DLPack is too old, and its makers ship the header in this wheel.
find_dlpack() {
  pip_install dlpack --no-deps apache-tvm-ffi==0.1.16
  dlpack=$deps/dlpack/tvm_ffi/include
}

# NumPy is the random programs' reference. The rest builds and tests the Python package; PyTorch's
# wheel takes gigabytes, so its tests run only where it is installed. lit looks in this folder.
find_python_packages() {
  pip_install python 'numpy>=2.2,<2.4' 'nanobind>=3.1,<4' nanobind-backend pytest 'jax>=0.8' \
    'dask[array,distributed]' matplotlib
  with_python=(-DAXLE_PYTHON=ON -Dnanobind_DIR="$deps/python/nanobind/cmake")
}

# For the tests and the examples that use OpenGL or MPI. A conda prefix holds only one MPI.
find_test_libraries() {
  if [[ $llvm == "$deps/conda" ]]; then
    conda_install opengl-and-mpi libegl-devel libgl-devel libopengl-devel openmpi
  else
    apt_install libegl-dev libgl-dev libopengl-dev libopenmpi-dev openmpi-bin libmpich-dev mpich ||
      die "apt does not offer OpenGL's headers, Open MPI and MPICH"
  fi
}

# configure [CMake's options]
configure() {
  find_compilers
  find_cuda
  find_dlpack
  say "Configuring $build"
  # CMake reads these variables only once, so a build folder keeps the compiler that it has.
  CC=$cc CXX=$cxx LDFLAGS="-fuse-ld=lld ${LDFLAGS:-}" \
    cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$llvm" \
    -DPython3_EXECUTABLE="$python" -DPython_EXECUTABLE="$python" \
    -DAXLE_CUDA_PATH="$cuda" -DAXLE_DLPACK_INCLUDE_DIR="$dlpack" "$@"
}

# Ninja's own choice of two more jobs than cores only costs memory here.
build_targets() { cmake --build "$build" --parallel "$(nproc)" --target "$@"; }
