"""Compiles one program under awkward encodings and paths."""

import os
import pathlib
import subprocess
import sys

AXLEC, CXX, INCLUDE = sys.argv[1:]

SOURCE = """#include <axle/axle.h>
#include <cstdio>
#include <vector>
// Größe, 大小
AXLE_KERNEL float größe(axle::in<float> α, axle::in<float> β) { return axle::sum(α * β); }
int main() {
  std::vector<float> two{1, 2}, three{1, 2, 3};
  std::printf("%g\\n", axle::launch<größe>(two, two));
  try {
    axle::launch<größe>(two, three);
  } catch (const axle::error &e) {
    std::puts(e.what());
  }
}"""


def run(*command: str) -> bytes:
    environment = {**os.environ, "AXLE_DEVICE": "cpu"}
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, env=environment).stdout


def save(path: str, text: str) -> str:
    pathlib.Path(path).parent.mkdir(exist_ok=True)
    pathlib.Path(path).write_bytes(text.encode())
    return path


def emit(stage: str, path: str) -> bytes:
    return run(AXLEC, "--arch=sm_80", f"--emit={stage}", path)


def check_program(path: str) -> None:
    result, message = run("./app").decode().split("\n", 1)
    assert result == "5", result
    assert f"{path}:5" in message, message


plain = emit("cpp", save("kernel.cpp", SOURCE))
assert emit("cpp", "kernel.cpp") == plain, "two runs differ"
assert emit("cpp", save("kernel.cpp", "\ufeff" + SOURCE.replace("\n", "\r\n"))) == plain

awkward = save('it\'s "café" $x */a b??=\\n.cpp', "\ufeff" + SOURCE)
assert emit("ptx", awkward) == emit("ptx", "kernel.cpp")
pathlib.Path("generated.cpp").write_bytes(emit("cpp", awkward))
run(CXX, "-std=gnu++20", "-I", INCLUDE, "-c", "generated.cpp")
run(AXLEC, "generated.o", "-o", "app")
check_program(awkward)
run(AXLEC, "--arch=sm_80", f"--host-compiler={CXX}", awkward, "-o", "app")
check_program(awkward)

# No #include can name this one, so it can be compiled but not emitted as C++.
unwritable = save('a">b.cpp', SOURCE)
run(AXLEC, "--arch=sm_80", "--host-compiler=g++", unwritable, "-o", "app")
check_program(unwritable)
refusal = subprocess.run([AXLEC, "--emit=cpp", unwritable], capture_output=True, check=False)
assert refusal.returncode == 1 and b"cannot be written in an #include" in refusal.stderr
