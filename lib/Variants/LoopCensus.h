/// \file
/// Counts machine instructions by the IR loop that they came from. Trip counts are readable only
/// in the IR, and the instructions exist only after code generation.
#pragma once

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/ValueMap.h"

namespace llvm {
class MachineFunction;
class Pass;
} // namespace llvm

namespace gridfold {

class LoopCensus {
public:
  /// 0 is "in no loop".
  using LoopId = unsigned;
  using Counts = llvm::SmallMapVector<LoopId, unsigned, 4>;

  /// Call it before code generation. A second call for the same function changes nothing.
  void numberLoops(const llvm::Function &F, const llvm::LoopInfo &Loops);
  /// The innermost loop around \p Block.
  LoopId loopOf(const llvm::BasicBlock *Block) const { return LoopOfBlock.lookup(Block); }

  /// A machine pass that fills the counts.
  llvm::Pass *createPass();
  void count(llvm::MachineFunction &MF);
  Counts countsOf(llvm::StringRef Function) const { return ByFunction.lookup(Function); }

private:
  struct DropWhenDeleted : llvm::ValueMapConfig<const llvm::BasicBlock *> {
    enum : uint8_t { FollowRAUW = 0 };
  };
  llvm::ValueMap<const llvm::BasicBlock *, LoopId, DropWhenDeleted> LoopOfBlock;
  /// By LoopId.
  std::vector<unsigned> Depths{0};
  llvm::StringMap<Counts> ByFunction;
};

} // namespace gridfold
