"""Plots a Julia set, on the GPU if CuPy is installed, and otherwise on the CPU."""

import importlib
import importlib.util
import sys

import matplotlib.pyplot as plt

import axle

k = axle.compile("""
  /// For each point of a square, how many steps of z * z + c keep it near 0.
  AXLE_KERNEL auto julia(std::complex<float> c, ax::in<float> side) {
    auto steps = [=](float x, float y) {
      int count = 0;
      for (std::complex z(x, y); count < 300 && std::norm(z) < 4; z = z * z + c)
        ++count;
      return count;
    };
    return ax::sqrt(ax::cast<float>(ax::map(steps, side, side(ax::slice{}, ax::newaxis))));
  }""")

xp = importlib.import_module("cupy" if importlib.util.find_spec("cupy") else "numpy")
image = k.julia(-0.8 + 0.156j, xp.linspace(-1.6, 1.6, 1200, dtype="float32"))

plt.imshow(image.get() if hasattr(image, "get") else image, extent=(-1.6, 1.6, 1.6, -1.6))
plt.savefig(sys.argv[1] if len(sys.argv) > 1 else "julia.png")
