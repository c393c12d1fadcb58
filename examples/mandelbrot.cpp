// Draws the Mandelbrot set as a PGM image. Usage: mandelbrot [file]

#include <axle/axle.h>

#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <vector>

namespace ax = axle;

// Black inside the set, and darker outside the sooner the point escapes.
std::uint8_t shade(float x, float y) {
  const std::complex<float> c(x, y);
  std::complex<float> z = 0;
  for (int i = 1; i <= 255; ++i) {
    z = z * z + c;
    if (std::norm(z) > 4)
      return static_cast<std::uint8_t>(std::sqrt(255.0f * float(i)));
  }
  return 0;
}

// Returns the share of the picture that the set covers.
AXLE_KERNEL double draw(ax::out<std::uint8_t, 2> image) {
  auto x = ax::linspace(-2.25f, 0.75f, image.extent(1));
  auto y = ax::linspace(1.25f, -1.25f, image.extent(0));
  auto shades = ax::map(shade, x, y(ax::slice{}, ax::newaxis));
  image = shades;
  return ax::mean(shades == 0);
}

int main(int argc, char **argv) {
  const int width = 480, height = 400;
  ax::array<std::uint8_t, 2> image(height, width);
  const double area = 3 * 2.5 * ax::launch<draw>(image);
  std::printf("area: %.1f\n", area);

  std::ofstream file(argc > 1 ? argv[1] : "mandelbrot.pgm", std::ios::binary);
  file << "P5 " << width << ' ' << height << " 255\n";
  for (const std::uint8_t pixel : image.to_vector())
    file.put(static_cast<char>(pixel));
  // The set's area is about 1.507. Points that escape late add a little.
  return file.flush() && std::abs(area - 1.507) < 0.04 ? 0 : 1;
}
