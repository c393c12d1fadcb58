// The services that sort. Format/CpuCode.h says what they take. Both run within a block.
#pragma once

#include "Format/CpuCode.h"

namespace axle::runtime {

void sortNumbers(void *Numbers, std::int64_t Count, std::int64_t Words, std::int64_t First,
                 std::int64_t End) noexcept;

void sortElements(std::byte *Elements, std::byte *Spare, std::int64_t Count, std::int64_t Bytes,
                  format::Comparator IsLess, const std::uint64_t *Words) noexcept;

} // namespace axle::runtime
