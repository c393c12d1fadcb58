// The entry point of `<<`. The layout is that of NumPy's `print`.

#include "Memory/Strides.h"

#include <axle/io.h>

#include <algorithm>

using namespace axle::runtime;

namespace axle::detail {
namespace {

constexpr index_t MostPrinted = 1000, EdgeItems = 3;
constexpr std::size_t LineWidth = 75;

/// \p To is shorter along the axes of which only the ends are wanted.
void fetchCorners(const memory &From, const region &To, int Axis = 0) {
  if (Axis == To.rank)
    return copy_memory(nullptr, From, {To, true});
  if (From.elements.extents[Axis] == To.extents[Axis])
    return fetchCorners(From, To, Axis + 1);
  for (const bool IsEnd : {false, true}) {
    memory Source = From;
    region Target = To;
    for (region *Side : {&Source.elements, &Target})
      Side->slice(Axis, IsEnd ? Side->extents[Axis] - EdgeItems : 0, 1, EdgeItems);
    fetchCorners(Source, Target, Axis + 1);
  }
}

class Nesting {
public:
  Nesting(const region &Whole, const region &Shown, array_printer &Printer)
      : Whole(Whole), Shown(Shown) {
    for (index_t I = 0; I < Shown.size(); ++I)
      Width = std::max(Width, Items.emplace_back(Printer.format(Shown.at(I))).size());
  }

  std::string text() && {
    Shown.size() == 0 ? void(Text = "[]") : add(0);
    return std::move(Text);
  }

private:
  void add(int Axis) {
    if (Axis == Shown.rank) {
      const std::string &Item = Items[Next++];
      Text.append(Width - Item.size(), ' ') += Item;
      return;
    }
    Text += '[';
    for (index_t I = 0; I < Shown.extents[Axis]; ++I) {
      if (I == EdgeItems && Shown.extents[Axis] < Whole.extents[Axis]) {
        separate(Axis, 3);
        Text += "...";
      }
      if (I > 0)
        separate(Axis, Width);
      add(Axis + 1);
    }
    Text += ']';
  }

  /// A row's line leaves room for all the brackets that could end it.
  void separate(int Axis, std::size_t NextWidth) {
    const std::size_t Column = Text.size() - (Text.rfind('\n') + 1);
    if (Axis + 1 == Shown.rank && Column + 1 + NextWidth + Shown.rank <= LineWidth)
      Text += ' ';
    else
      Text.append(std::max(Shown.rank - Axis - 1, 1), '\n').append(Axis + 1, ' ');
  }

  const region &Whole, &Shown;
  std::vector<std::string> Items;
  std::size_t Width = 0, Next = 0;
  std::string Text;
};

} // namespace

void print_array(const memory &From, array_printer &Printer) {
  const region &Whole = From.elements;
  index_t Extents[max_rank] = {};
  for (int Axis = 0; Axis < Whole.rank; ++Axis)
    Extents[Axis] =
        std::min(Whole.extents[Axis], Whole.size() > MostPrinted ? 2 * EdgeItems : INT64_MAX);
  const HostBuffer Shown(region::row_major(nullptr, Whole.element_size, Whole.rank, Extents));
  fetchCorners(From, Shown.Elements);
  Printer.write(Nesting(Whole, Shown.Elements, Printer).text());
}

} // namespace axle::detail
