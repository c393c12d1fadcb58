// Gives a block of a kernel its memory, chooses its stages' variants, and queues them.
#pragma once

#include "Cuda/Stream.h"
#include "Kernel.h"
#include "Rules/Lender.h"
#include "Rules/Worker.h"

namespace axle::runtime {

/// Serves one launch, within a turn on the stream, and frees that launch's memory when it ends.
class BlockRunner final : public Worker {
public:
  BlockRunner(Stream &Queue, LaunchSpace &Space, Kernel &Code, std::span<detail::result> Results,
              Lender *Caller)
      : Worker(Space.Arrays, Space.Sizes, Space.Addresses), Queue(Queue), Space(Space), Code(Code),
        Plan(Code.Plan), Results(Results), Caller(Caller) {}
  ~BlockRunner();
  BlockRunner(const BlockRunner &) = delete;
  BlockRunner &operator=(const BlockRunner &) = delete;

  std::uint64_t allocate(std::uint64_t Bytes) override;
  void place(const format::Block &Part) override;
  void runStage(std::uint32_t Index, Arguments Given) override;
  void copy(const detail::region &From, const detail::region &To) override;
  void wait() override { Queue.wait(); }
  std::int64_t read(const detail::region &Value) override;

  /// Needs the block's sizes and arrays in `Space`.
  void prepare(const format::Block &Part);
  /// The block that was prepared last. Its temporaries then serve the next.
  void run(const format::Block &Part, Arguments Given);

  bool returnsValues() const { return ReturnsValues; }
  bool leavesValuesOnDevice() const { return Caller && Caller->ValuesAreOnDevice; }

  Stream &Queue;
  LaunchSpace &Space;
  Kernel &Code;
  CUdeviceptr Guard = 0; // for the stages that take one
  std::uint64_t BlocksQueued = 0;

private:
  CUdeviceptr borrow(std::uint64_t Bytes);
  bool isSmallTemporary(std::size_t Buffer) const;
  void placeBuffers(format::Range Buffers);
  CUdeviceptr placeTemporary(std::uint32_t First, std::uint32_t New);
  CUdeviceptr placeArray(const format::Buffer &B);
  CUdeviceptr placeValue(const format::Buffer &B);
  void chooseStages(format::Range Stages);
  CUdeviceptr recordedArena(std::uint64_t Bytes);
  void runPasses(const format::Stage &S, const ChosenStage &Chosen, Arguments Given,
                 std::uint64_t *Words);

  const format::Image &Plan;
  const std::span<detail::result> Results;
  Lender *const Caller; // may be null
  CUdeviceptr Scratch = 0, Arena = 0;
  CUdeviceptr OwnArena = 0;
  std::uint64_t OwnArenaBytes = 0;
  std::vector<std::size_t> Borrowed;   // of `Space.Owned`
  std::uint64_t ValueBytes = 0;        // taken of the stream's pinned room
  std::vector<std::uint32_t> Prepared; // the first size of each block so far
  bool IsRepeated = false;
  bool ReturnsValues = false;
};

} // namespace axle::runtime
