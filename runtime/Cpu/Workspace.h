// Memory that a launch on the CPU needs only while it runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace axle::runtime {

/// Fresh pages cost more than most kernels' work on them, so the process keeps a few large pieces
/// from one launch to the next.
class Workspace {
public:
  Workspace() = default;
  /// Aligned to 64 bytes, and null for none. Throws `errc::out_of_memory`.
  explicit Workspace(std::uint64_t Bytes);
  Workspace(Workspace &&Other) noexcept : Held(std::exchange(Other.Held, nullptr)) {}
  Workspace &operator=(Workspace Other) noexcept {
    std::swap(Held, Other.Held);
    return *this;
  }
  ~Workspace() {
    if (Held)
      giveBack();
  }

  std::byte *data() const { return Held ? reinterpret_cast<std::byte *>(Held + 1) : nullptr; }

  struct alignas(64) Piece {
    std::uint64_t Bytes; // that follow
  };

private:
  void giveBack() noexcept;

  Piece *Held = nullptr;
};

} // namespace axle::runtime
