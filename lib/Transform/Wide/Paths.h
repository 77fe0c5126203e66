/// \file
/// How the neighbours of a wave get through each branch. A branch is the same for the whole wave,
/// or a *test* makes sure that it is, or it starts a *region* that each neighbour runs by itself.
#pragma once

#include "Strides.h"
#include "gridfold/Launch/Refusal.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"

namespace gridfold {

class Paths {
public:
  /// A wave takes the slow path unless a condition is the same for all of its neighbours.
  struct Test {
    /// At the start of each pass of this loop; or if null, at the start of the kernel.
    const llvm::Loop *At = nullptr;
    /// The slow path begins with the current pass of this loop; or if null, with the kernel.
    const llvm::Loop *Resumed = nullptr;
    /// It must also have this value.
    std::optional<bool> Must = {};
    /// A thread for which it has the other value returns, and has stored nothing.
    bool IsGate = false;
  };
  struct Region {
    /// Those after the branch, which have no loop.
    llvm::SmallSetVector<llvm::BasicBlock *, 4> Blocks;
    llvm::BasicBlock *Join = nullptr;
  };

  /// \p First starts the original's code. A branch before it leaves out the blocks past the grid.
  Paths(Narrower &N, const Widening &Wide, const Dim3<uint32_t> &Shape, llvm::BasicBlock &First);

  Refusal WhyNot;
  /// Of the original's blocks.
  Dim3<uint32_t> Shape;
  Strides Values;
  /// Each block comes before its successors, except around loops.
  std::vector<llvm::BasicBlock *> Order;
  /// By condition. Each comes after those that it depends on.
  llvm::MapVector<llvm::Instruction *, Test> Tests;
  /// By the block of the branch.
  llvm::DenseMap<const llvm::BasicBlock *, Region> Regions;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 8> InRegions, Joins;

private:
  /// What a condition is computed from.
  struct Inputs {
    llvm::SmallPtrSet<const llvm::Value *, 16> Seen = {};
    const llvm::Loop *Counted = nullptr;
    /// It is not the same in every block of every launch.
    bool Changes = false;
    Conditions Needs = {};
    /// The loops that only read, such as a stencil's, and whose counters it adds.
    llvm::SmallVector<const llvm::Loop *, 2> Sweeps = {};
    /// The least size of a block, among the dimensions in which it tells threads apart.
    int64_t Extent = INT32_MAX;
  };

  /// Returns whether a phi changed.
  bool visit(llvm::BasicBlock &Block);
  bool visitPhi(llvm::PHINode &Phi);
  Spread visitChoice(llvm::SelectInst &Choice);
  bool addTest(llvm::Value *Condition, std::optional<bool> Must, bool IsGate = false);
  std::optional<bool> passGate(llvm::BasicBlock &Block);
  bool comparesIndices(llvm::Value *Condition, unsigned Depth = 0) const;
  bool isKnownEarly(llvm::Value *V, Inputs &From) const;
  bool allowSweeps(const llvm::Loop &Innermost, Inputs &From);
  bool canResume(const llvm::Loop &L) const;
  void addRegion(llvm::BasicBlock &Fork);

  llvm::BasicBlock &First;
  /// See worksAsBlock.
  bool IsOneBlock;
  /// Every thread gets here, with nothing stored, unless a gate sends it home.
  const llvm::BasicBlock *AfterGates = nullptr;
  llvm::DominatorTree Dominators;
  llvm::PostDominatorTree PostDominators;
  llvm::LoopInfo Loops;
  llvm::SmallSetVector<llvm::Instruction *, 32> Addressing;
};

/// Returns whether it changed the kernel. \p Ways is then out of date.
bool dropPartialPromises(const Paths &Ways);

/// With these, about half of the waves pass the tests at the least. Nothing if none are known.
std::optional<Conditions> rareEdges(const Paths &Ways, const Widening &Wide);

/// The instructions from which the addresses of \p F's accesses are computed.
llvm::SmallSetVector<llvm::Instruction *, 32> addressingIn(llvm::Function &F);

} // namespace gridfold
