// The GPU's primitives. Nothing else in the skeletons names an NVVM intrinsic, so these are all
// that a simulated device has to provide.
#pragma once

#include "CodeGen/KernelWriter.h"
#include "CodeGen/Packing.h"

namespace axlec {

inline constexpr unsigned WarpSize = 32, CacheLineBytes = 128, FirstTargetWithTensorCores = 80;
inline constexpr unsigned GroupSize = 4 * WarpSize, TargetWithGroupProducts = 90;

/// Writes the body of one GPU kernel.
class Machine : public KernelWriter {
public:
  Machine(llvm::Function &Kernel, ParameterBlock &Parameters, unsigned Target, unsigned Threads);

  /// Ends the thread if the word is the address of a byte that is 0.
  void endUnlessSet(unsigned Word);
  /// Completes the kernel.
  void finish();
  /// The first later target for which the code so far would be different.
  unsigned nextTarget() const { return NextTarget; }

  const unsigned Threads;
  unsigned warps() const { return Threads / WarpSize; }

  Int thread() { return Thread; }
  Int lane() { return Thread % WarpSize; }
  Int warp() { return Thread / WarpSize; }
  /// The logical block, which counts on across the slices of a stage.
  Int block();

  /// Each call yields memory of its own, aligned to 16 bytes.
  llvm::Value *allocateShared(unsigned Bytes);
  unsigned sharedBytes() const { return SharedBytes; }
  /// The variant's `MoreSharedBytes`, which come after all of those.
  llvm::Value *moreShared();

  void barrier();
  /// Waits for the other blocks of the cluster, and then sees what they wrote.
  /// A block that needs nothing more of them only arrives, and must not come to another.
  void clusterBarrier(Int Waits);
  void syncWarp();
  Values shuffleFrom(const Values &Elements, Int Lane);
  Values shuffleUp(const Values &Elements, Int Distance);
  Values shuffleDown(const Values &Elements, Int Distance);
  /// A bit for each lane in which the condition holds.
  Int ballot(Int Condition);
  Int countBits(Int Word);

  /// Copies 4, 8 or 16 bytes to shared memory. They have arrived after `awaitCopies`. A GPU without
  /// asynchronous copies holds them in registers until then, so no branch may part the two.
  void startCopy(llvm::Value *To, llvm::Value *From, unsigned Bytes);
  void awaitCopies();
  bool hasAsyncCopy();
  /// At once on a GPU without asynchronous copies, so that any branch may follow.
  void copyToShared(llvm::Value *To, llvm::Value *From, unsigned Bytes);

  /// All down to `multiplyTiles` need this.
  bool hasTensorCores();
  /// Copies 8 or 16 bytes, or without reading anything writes as many zeros.
  void startCopyOrClear(llvm::Value *To, llvm::Value *From, unsigned Bytes, Int Exists);
  /// Ends a group of copies.
  void commitCopies();
  /// Waits for all groups but the last so many.
  void awaitGroups(unsigned Pending);
  /// Four 8 x 8 matrices of 16-bit elements, of which each lane names one row. It gets elements
  /// `2 * (lane % 4)` and the next of row `lane / 4` of each, or of that column if `Turned`.
  Values loadMatrices(llvm::Value *Row, bool Turned);
  /// Adds a 16 x k tile times a k x 8 one to four sums in each lane. It is PTX's `mma`, with k = 16
  /// for 16-bit floats and 8 for doubles.
  Values multiplyTiles(factors Format, const Values &A, const Values &B, const Values &Sums);

  /// All down to `awaitProducts` need this. Such code runs on no later GPU.
  bool hasGroupProducts();
  /// A factor of 16 steps in shared memory. It lies in lines of 128 bytes, in which the pieces of
  /// 16 change places by `swizzled`. Turned, the lines are steps and hold 64 places, and the next
  /// 64 are `PanelBytes` further. Otherwise the lines are places.
  struct Factor {
    llvm::Value *First;
    bool IsTurned;
    unsigned PanelBytes;
  };
  static Int swizzled(Int Line, Int Byte) { return Line * 128 + (Byte ^ Line % 8 * 16); }
  /// Lets products see what this thread has put in shared memory, once a barrier has followed.
  void offerToProducts();
  /// A group of four warps starts to add products of 64 rows to the sums, as one batch. Each warp
  /// has 16 rows, laid out as in `multiplyTiles`. Only this and `awaitProducts` may use the result.
  Values startProducts(factors Format, llvm::ArrayRef<std::array<Factor, 2>> Steps, Values Sums);
  /// Waits for all batches but the last so many. With none left, the returned sums are ready.
  Values awaitProducts(unsigned Pending, Values Sums);

  /// Asks for the cache line to be brought into L2.
  void prefetch(llvm::Value *Address);

  /// Keeps LLVM from moving the loads so far down to their uses, past branches.
  void pinLoads();

  void fence();
  /// Counts 0, 1, ... `Count - 1` and leaves the counter at 0 again. Orders nothing.
  Int takeTicket(llvm::Value *Counter, Int Count);
  /// Tells the whole block whether it is the last of some to get here. If so, it sees all that the
  /// others' first threads wrote or had seen.
  Int arrivesLast(llvm::Value *Counter, Int Blocks);
  /// Of an integer or a float, in global or shared memory. Orders nothing.
  void addAtomically(llvm::Value *Term, llvm::Value *Address);
  void setAtomically(Int Bits, llvm::Value *Address);
  /// Keeps the least or the largest of 32 or 64 bits in global memory. A NaN wins, and -0 is below
  /// +0. Orders nothing.
  void boundAtomically(merge How, llvm::Value *Offered, llvm::Value *Address);
  bool addsFourFloats();
  /// To 16 aligned bytes of global memory. The terms must not be `isTiny`.
  void addFourFloats(const Values &Terms, llvm::Value *Address);
  /// Whether a global atomic, which flushes denormals, could get the sum with this term wrong.
  Int isTiny(llvm::Value *Term);
  Int loadRelaxed(llvm::Value *Address);
  void storeRelaxed(Int Word, llvm::Value *Address);
  void pause();

private:
  Values fieldsOf(llvm::Value *Record);
  Values shuffle(llvm::Intrinsic::ID Kind, const Values &Elements, Int Operand, int Clamp);

  bool isAtLeast(unsigned Wanted);
  llvm::GlobalVariable *sharedMemory();

  const unsigned Target;
  unsigned NextTarget = UINT_MAX;
  llvm::Instruction *SharedSoFar = nullptr; // stands for their final count
  const llvm::SyncScope::ID Device;
  Int Thread;
  unsigned SharedBytes = 0;
  llvm::SmallVector<std::pair<llvm::Value *, llvm::Value *>> CopiesInRegisters;
};

} // namespace axlec
