// Conway's Game of Life on a torus.

#include <axle/axle.h>

#include <cstdint>
#include <cstdio>
#include <utility>
#include <vector>

namespace ax = axle;
using Cell = std::uint8_t;

AXLE_KERNEL void live(ax::inout<Cell, 2> board, int generations) {
  for (int i = 0; i < generations; ++i) {
    auto column = ax::roll(board, 1, ax::axis<0>) + board + ax::roll(board, -1, ax::axis<0>);
    auto neighbours = ax::roll(column, 1) + column + ax::roll(column, -1) - board;
    board = neighbours == 3 || (board && neighbours == 2);
  }
}

// A glider whose corner is `offset` cells down and to the right of the board's.
std::vector<Cell> glider(int rows, int columns, int offset) {
  std::vector<Cell> cells(rows * columns);
  for (auto [row, column] : {std::pair{0, 1}, {1, 2}, {2, 0}, {2, 1}, {2, 2}})
    cells[(row + offset) % rows * columns + (column + offset) % columns] = 1;
  return cells;
}

int main() {
  const int rows = 12, columns = 17, generations = 80;
  ax::array<Cell, 2> board(glider(rows, columns, 0), rows, columns);
  ax::launch<live>(board, generations);

  const std::vector<Cell> cells = board.to_vector();
  for (int i = 0; i < rows * columns; ++i)
    std::printf("%c%s", cells[i] ? '#' : '.', (i + 1) % columns == 0 ? "\n" : "");
  // A glider moves one cell along the diagonal in four generations, here across both edges.
  return cells == glider(rows, columns, generations / 4) ? 0 : 1;
}
