#!/usr/bin/env bash
# Checks all code with clang-format, clang-tidy, ruff and mypy. Installs those that are missing.
# Name files to check only those.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

if (($# > 0)); then
  mapfile -t files < <(realpath --relative-to="$root" -- "$@")
else
  mapfile -t files < <(git -C "$root" ls-files --cached --others --exclude-standard)
fi
cd "$root"

find_compilers
[[ $llvm == "$deps/conda" ]] || apt_install clang-format-22 clang-tidy-22 ||
  die "apt does not offer clang-format-22 and clang-tidy-22"
pip_install lint ruff==0.17.8 mypy==2.5.0
find_test_libraries
find_python_packages
[[ -e $build/python ]] || configure -DAXLE_BUILD_TESTS=ON "${with_python[@]}"

formatted=() built=() standalone=() scripts=() python_tests=()
for file in "${files[@]}"; do
  [[ -e $file ]] || continue
  case $file in
    python/tests/*.py) python_tests+=("$file") ;;
    *.py | *.pyi) scripts+=("$file") ;;
    *.h | *.cu) formatted+=("$file") ;;
    *.cpp)
      formatted+=("$file")
      # CMake lists no command for what only lit compiles. Files that a test expects to be refused,
      # or cuts in pieces, cannot be parsed.
      if grep -qF "\"file\": \"$root/$file\"" "$build/compile_commands.json"; then
        built+=("$file")
      elif ! grep -qE 'RUN:.*(-verify|not %(axlec|cxx)|split-file)' "$file" && [[ $file != */Inputs/* ]]; then
        standalone+=("$file")
      fi
      ;;
  esac
done

# tidy LIST [arguments after the file]
tidy() {
  local -n list=$1
  shift
  ((${#list[@]} > 0)) || return 0
  printf '%s\0' "${list[@]}" | xargs -0 -P "$(nproc)" -I{} "$llvm/bin/clang-tidy" --quiet {} "$@"
}

status=0
if ((${#formatted[@]} > 0)); then
  say clang-format
  "$llvm/bin/clang-format" --dry-run --Werror "${formatted[@]}" || status=1
fi
if ((${#scripts[@]} + ${#python_tests[@]} > 0)); then
  say ruff
  "$deps/lint/bin/ruff" check "${scripts[@]}" "${python_tests[@]}" || status=1
  "$deps/lint/bin/ruff" format --check "${scripts[@]}" "${python_tests[@]}" || status=1
fi
if ((${#scripts[@]} > 0)); then
  say mypy
  PYTHONPATH=$deps/lint:$deps/python "$python" -m mypy --scripts-are-modules "${scripts[@]}" || status=1
fi

say clang-tidy
if ((${#built[@]} > 0)); then
  # The commands name precompiled headers, which must be up to date.
  mapfile -t headers < <(ninja -C "$build" -t targets all | sed -n 's/\(\.pch\): .*/\1/p')
  ((${#headers[@]} == 0)) || ninja -C "$build" --quiet "${headers[@]}"
fi
tidy built -p "$build" || status=1
cuda_include=$(sed -n 's/^AXLE_CUDA_INCLUDE_DIR:PATH=//p' "$build/CMakeCache.txt")
find_dlpack
mpi_include=$(sed -n 's/^openmpi_INCLUDEDIR:INTERNAL=//p' "$build/CMakeCache.txt")
tidy standalone -- -std=c++20 -I"$root"/{include,lib,runtime,test/Execution,test/Runtime} \
  -isystem "$cuda_include" -isystem "$dlpack" -isystem "$mpi_include" \
  -isystem "$deps/python/jaxlib/include" || status=1
exit $status
