#include "LoopCensus.h"

#include "gridfold/AMDGPU/DeviceModule.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace gridfold {
namespace {

RegisterCounts registersIn(const MachineFunction &MF) {
  static constexpr std::array<StringLiteral, 3> Classes{"VGPR_32", "AGPR_32", "SGPR_32"};
  const TargetRegisterInfo &Target = *MF.getSubtarget().getRegisterInfo();
  RegisterCounts Counts{};
  for (const TargetRegisterClass *Class : Target.regclasses())
    for (auto [Name, Count] : zip_equal(Classes, Counts))
      if (Name == Target.getRegClassName(Class))
        for (auto [Index, Register] : enumerate(Class->getRegisters()))
          if (MF.getRegInfo().isPhysRegUsed(Register, /*SkipRegMaskTest=*/true))
            Count = Index + 1;
  return Counts;
}

/// The back end makes such a block for a 64-bit division, and branches around it if both operands
/// fit in 32 bits, as sizes and indices do.
bool isSlowDivision(const BasicBlock &Block) {
  return Block.getSinglePredecessor() && any_of(Block, [](const Instruction &I) {
           return I.isIntDivRem() && I.getType()->isIntegerTy(64);
         });
}

} // namespace

void LoopCensus::numberLoops(const Function &F, const LoopInfo &Loops) {
  if (!ByFunction.try_emplace(nameOf(F)).second)
    return;
  for (const BasicBlock &Block : drop_begin(F))
    Places[&Block].second = ++Blocks;
  // Inner loops come later, and take their blocks from the outer ones.
  for (const Loop *L : Loops.getLoopsInPreorder()) {
    for (const BasicBlock *Block : L->blocks())
      Places[Block].first = Depths.size();
    Depths.push_back(L->getLoopDepth());
  }
}

void LoopCensus::count(MachineFunction &MF) {
  if (!isEntry(MF.getFunction()))
    raiseTo(ByCallee[nameOf(MF.getFunction())] = registersIn(MF), MostRegisters);
  MachineDominatorTree Dominators(MF);
  const MachineLoopInfo Loops(Dominators);
  // The back end adds blocks and moves exit blocks into loops. A machine loop stands for the
  // deepest IR loop among its own blocks, or else for whatever encloses it.
  DenseMap<const MachineLoop *, LoopId> Origin;
  for (const MachineLoop *L : Loops.getLoopsInPreorder()) {
    LoopId Deepest = Origin.lookup(L->getParentLoop());
    for (const MachineBasicBlock *Block : L->blocks()) {
      const LoopId Own = Loops.getLoopFor(Block) == L ? loopOf(Block->getBasicBlock()) : 0;
      if (Depths[Own] > Depths[Deepest] && (Deepest == 0 || Depths[Own] <= L->getLoopDepth()))
        Deepest = Own;
    }
    Origin[L] = Deepest;
  }
  Counts &Result = ByFunction[nameOf(MF.getFunction())];
  DenseMap<const MachineDomTreeNode *, BlockId> Ids;
  for (const MachineDomTreeNode *Node : depth_first(Dominators.getRootNode())) {
    const MachineBasicBlock &Block = *Node->getBlock();
    // Firmware that preloads the arguments starts after the block that loads them.
    if (!Node->getIDom() && !Block.getBasicBlock() && isKernel(MF.getFunction()))
      continue;
    const BlockId Own = idOf(Block.getBasicBlock());
    BlockId Id = Own;
    // A block that the back end put before a loop runs only if the loop does.
    if (const MachineBasicBlock *Next = Block.getSingleSuccessor();
        Id == 0 && Node->getIDom() && Next && Loops.isLoopHeader(Next) &&
        Dominators.properlyDominates(&Block, Next))
      Id = idOf(Next->getBasicBlock());
    if (Id == 0)
      Id = Ids.lookup(Node->getIDom());
    Ids[Node] = Id;
    Count &Sum = Result.emplace_back(Count{Origin.lookup(Loops.getLoopFor(&Block)), Id, 0, 0, 0});
    if (const BasicBlock *Source = Block.getBasicBlock();
        Source && Own == 0 && isSlowDivision(*Source))
      Sum.Block = Cold;
    for (const MachineInstr &I : Block.instrs()) {
      if (I.isMetaInstruction() || I.isBundle() ||
          (I.isInlineAsm() && StringRef(I.getOperand(0).getSymbolName()).empty()))
        continue;
      ++Sum.Instructions;
      Sum.ScratchAccesses += any_of(I.memoperands(), [](const MachineMemOperand *Access) {
        return Access->getAddrSpace() == AMDGPUAS::PRIVATE_ADDRESS;
      });
      Sum.GlobalAccesses += any_of(I.memoperands(), [](const MachineMemOperand *Access) {
        return is_contained({AMDGPUAS::GLOBAL_ADDRESS, AMDGPUAS::FLAT_ADDRESS},
                            Access->getAddrSpace());
      });
    }
  }
}

} // namespace gridfold
