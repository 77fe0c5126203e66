/// \file
/// Counts what a code object does not record: machine instructions by the IR loop that they came
/// from, since trip counts are readable only in the IR, and the registers of callees.
#pragma once

#include "gridfold/AMDGPU/KernelFigures.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/ValueMap.h"

namespace llvm {
class MachineFunction;
} // namespace llvm

namespace gridfold {

class LoopCensus {
public:
  /// 0 is "in no loop".
  using LoopId = unsigned;
  /// 0 is the entry.
  using BlockId = unsigned;
  /// For code that the back end expects not to run.
  static constexpr BlockId Cold = 1U << 31;
  struct Count {
    LoopId Loop;
    /// The block of the IR that it came from, or one that runs before it.
    BlockId Block;
    unsigned Instructions;
    unsigned ScratchAccesses;
    unsigned GlobalAccesses;
  };
  /// One for each machine block.
  using Counts = std::vector<Count>;

  /// The back end may rebuild a kernel, so functions go by name. Some in the libraries have none.
  static std::string nameOf(const llvm::Function &F) {
    return F.hasName() ? F.getName().str() : std::to_string(reinterpret_cast<uintptr_t>(&F));
  }

  /// Call it before code generation. A second call for the same function changes nothing.
  void numberLoops(const llvm::Function &F, const llvm::LoopInfo &Loops);
  /// The innermost loop around \p Block.
  LoopId loopOf(const llvm::BasicBlock *Block) const { return Places.lookup(Block).first; }
  BlockId idOf(const llvm::BasicBlock *Block) const { return Places.lookup(Block).second; }

  /// Call it for the finished machine code.
  void count(llvm::MachineFunction &MF);
  Counts countsOf(llvm::StringRef Function) const { return ByFunction.lookup(Function); }

  RegisterCounts registersOf(llvm::StringRef Callee) const { return ByCallee.lookup(Callee); }
  /// The most that any function but the kernels uses.
  RegisterCounts MostRegisters = {};

private:
  struct DropWhenDeleted : llvm::ValueMapConfig<const llvm::BasicBlock *> {
    enum : uint8_t { FollowRAUW = 0 };
  };
  llvm::ValueMap<const llvm::BasicBlock *, std::pair<LoopId, BlockId>, DropWhenDeleted> Places;
  BlockId Blocks = 0;
  /// By LoopId.
  std::vector<unsigned> Depths{0};
  llvm::StringMap<Counts> ByFunction;
  llvm::StringMap<RegisterCounts> ByCallee;
};

} // namespace gridfold
