#!/usr/bin/env bash
# Runs the execution tests that lie beside this script on the GPU. It needs only NVIDIA's driver.
set -euo pipefail

usage() {
  cat <<END
Usage: run.sh [--huge] [--memcheck] [--racecheck] [--all]
  --huge       also test sizes past 2^32, which needs 40 GiB of device memory
  --memcheck   also run under compute-sanitizer's memcheck, with fewer sizes
  --racecheck  the same with racecheck
  --all        all three
The NIST test runs if \$AXLE_TEST_DATA/nist exists, the PyTorch test if python3 has torch, and
those of sharded arrays if there is Open MPI.
A test fails if it takes more than $seconds_allowed seconds.
END
}

seconds_allowed=600
huge=false
tools=()
for option in "$@"; do
  case $option in
    --huge) huge=true ;;
    --memcheck | --racecheck) tools+=("${option#--}") ;;
    --all) huge=true tools=(memcheck racecheck) ;;
    --help) usage && exit ;;
    *) usage >&2 && exit 2 ;;
  esac
done

here=$(cd "$(dirname "$0")" && pwd)
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
export AXLE_DEVICE=${AXLE_DEVICE:-cuda} # Never fall back to the CPU.
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin

skip() {
  touch "$logs/$1.skipped"
  echo "SKIP $1"
}

# start NAME COMMAND...: runs a test in the background, once a core is free. A test that lacks
# something it needs exits with 77.
start() {
  local name=$1
  shift
  while (($(jobs -rp | wc -l) >= $(nproc))); do wait -n || true; done
  (
    SECONDS=0
    status=0
    timeout --verbose --kill-after=10 "$seconds_allowed" "$@" >"$logs/$name.log" 2>&1 || status=$?
    if ((status == 77)); then
      rm "$logs/$name.log"
      skip "$name"
    elif ((status == 0)); then
      touch "$logs/$name.passed"
      echo "PASS $name (${SECONDS}s)"
    else
      printf 'FAIL %s (%ss)\n%s\n' "$name" "$SECONDS" "$(tail -n 20 "$logs/$name.log")"
    fi
  ) &
}

for program in "$here"/execution-*; do
  name=${program##*/execution-}
  if [[ $name == huge && $huge == false || $name == nist && ! -d ${AXLE_TEST_DATA:-}/nist ]]; then
    skip "$name"
    continue
  fi
  start "$name" "$program"
  [[ $name == huge || $name == torch ]] && continue
  for tool in "${tools[@]}"; do
    # The racecheck of CUDA 13.0 deadlocks on threads that mix graphs and launches at the same time,
    # also in programs without Axle. It looks for races within a block, which one thread shows too.
    settings=()
    [[ $tool == racecheck ]] && settings=(AXLE_TEST_ONE_THREAD=1)
    # It also crashes on a graph's loop node, where memcheck takes memory for freed whose free is
    # only queued behind the graph. Both take minutes when the host runs those loops.
    [[ $name == loops ]] && skip "$name.$tool" && continue
    # The driver answers with an error when it is asked whether a capture blocks the default stream.
    calls=explicit
    [[ $name == guest ]] && calls=no
    start "$name.$tool" env "${settings[@]}" compute-sanitizer --tool "$tool" \
      --report-api-errors "$calls" --error-exitcode 1 "$program" --few-sizes
  done
done

# Ranks that share the GPU talk through MPI, since NCCL refuses them. One alone can use it.
for program in "$here"/sharded-*; do
  name=${program##*/}
  if [[ ! -x $program ]] || ! command -v mpiexec >/dev/null; then
    skip "$name"
    continue
  fi
  ranks=(mpiexec --allow-run-as-root --oversubscribe --bind-to none --mca btl "self,vader" -n)
  start "$name" "${ranks[@]}" 3 "$program"
  if [[ $(ldconfig -p) == *libnccl.so.2* ]]; then
    start "$name.nccl" env AXLE_NCCL=libnccl.so.2 "${ranks[@]}" 1 "$program"
  else
    skip "$name.nccl"
  fi
  [[ ${tools[*]} != *memcheck* ]] || start "$name.memcheck" env AXLE_NCCL=off "${ranks[@]}" 2 \
    compute-sanitizer --error-exitcode 1 "$program" --few-sizes
done
wait

passed=$(find "$logs" -name '*.passed' | wc -l)
skipped=$(find "$logs" -name '*.skipped' | wc -l)
failed=$(($(find "$logs" -name '*.log' | wc -l) - passed))
echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0 && passed > 0))
