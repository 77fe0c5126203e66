/// \file
/// The AMDGPU intrinsics that read the machine's state or involve other work-items.

#include "Lowering.h"

#include "gridfold/Compat/LLVM.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;

namespace gridfold {
namespace {

Value *isWithin(MachineBuilder &B, Value *Pointer, Region Bytes) {
  return B.CreateICmpULT(
      B.CreateSub(B.CreatePtrToInt(Pointer, B.getInt64Ty()), B.getInt64(Bytes.Begin)),
      B.getInt64(Bytes.Size));
}

bool isHint(Intrinsic::ID ID) {
  return is_contained<Intrinsic::ID>({Intrinsic::donothing, Intrinsic::amdgcn_s_setprio,
                                      Intrinsic::amdgcn_s_waitcnt, Intrinsic::amdgcn_sched_barrier,
                                      Intrinsic::amdgcn_sched_group_barrier,
                                      Intrinsic::amdgcn_iglp_opt},
                                     ID);
}

/// Empty assembly only keeps the optimiser from looking through a value.
Value *lowerAssembly(CallInst &Call) {
  const auto &Assembly = *cast<InlineAsm>(Call.getCalledOperand());
  const StringRef Text = StringRef(Assembly.getAsmString()).trim();
  if (!Text.empty() && !(Text.starts_with(";") && !Text.contains('\n')))
    return nullptr;
  if (Call.getType()->isVoidTy())
    return &Call;
  return Call.arg_size() == 1 && Call.getArgOperand(0)->getType() == Call.getType()
             ? Call.getArgOperand(0)
             : nullptr;
}

bool needsLowering(const CallInst &Call) {
  const Function *Callee = Call.getCalledFunction();
  return !Callee || !Callee->isIntrinsic() || Callee->isTargetIntrinsic() ||
         is_contained<Intrinsic::ID>(
             {Intrinsic::trap, Intrinsic::debugtrap, Intrinsic::ubsantrap, Intrinsic::read_register,
              Intrinsic::read_volatile_register, Intrinsic::write_register,
              Intrinsic::readcyclecounter, Intrinsic::readsteadycounter, Intrinsic::fmuladd,
              Intrinsic::canonicalize, Intrinsic::fptrunc_round, Intrinsic::donothing},
             Callee->getIntrinsicID());
}

} // namespace

Value *IntrinsicLowering::lowerState(MachineBuilder &B, CallInst &Call) const {
  IrEngine &M = IrEngine::get();
  StringRef Name = Call.getCalledFunction()->getName();
  for (auto [Prefix, Ids] : {std::pair{"llvm.amdgcn.workitem.id.", &M.Now.Item},
                             {"llvm.amdgcn.workgroup.id.", &M.Group},
                             {"llvm.amdgcn.cluster.id.", &M.Cluster},
                             {"llvm.amdgcn.cluster.workgroup.id.", &M.GroupInCluster}})
    if (Name.consume_front(Prefix))
      return B.read((*Ids)[Name.front() - 'x']);
  switch (Call.getIntrinsicID()) {
  case Intrinsic::amdgcn_dispatch_ptr:
    return B.addressOf(M.Packet.data(), Call.getType()->getPointerAddressSpace());
  case Intrinsic::amdgcn_implicitarg_ptr:
    return B.CreateLoad(Call.getType(), B.addressOf(static_cast<const void *>(&M.Hidden)));
  case Intrinsic::amdgcn_kernarg_segment_ptr:
    return B.CreateLoad(Call.getType(), B.addressOf(static_cast<const void *>(&M.Arguments)));
  case Intrinsic::amdgcn_lds_kernel_id:
    return B.read(M.LdsKernelId);
  case Intrinsic::amdgcn_s_sleep:
    return B.callMachine(serveHostcall, B.getVoidTy(), {});
  case Intrinsic::amdgcn_wavefrontsize:
    return B.getInt32(WaveSize);
  case Intrinsic::amdgcn_is_shared:
    return isWithin(B, Call.getArgOperand(0), M.Lds);
  case Intrinsic::amdgcn_is_private:
    return isWithin(B, Call.getArgOperand(0), M.Stacks);
  case Intrinsic::trap:
  case Intrinsic::ubsantrap:
    B.stop(RunResult::Trapped, "the kernel traps");
    return &Call;
  default:
    if (compat::callsIntrinsic(Call, "llvm.amdgcn.addrspacecast.nonnull"))
      return B.CreateAddrSpaceCast(Call.getArgOperand(0), Call.getType());
    return isHint(Call.getIntrinsicID()) ? &Call : nullptr;
  }
}

Value *IntrinsicLowering::wave(MachineBuilder &B, WaveOperation Operation, Value *V, Value *Lane) {
  Waits = true;
  return B.callMachine(waveOperation, B.getInt64Ty(),
                       {B.getInt32(++Sites), B.getInt32(static_cast<uint32_t>(Operation)),
                        B.CreateZExtOrTrunc(V, B.getInt32Ty()), Lane ? Lane : B.getInt32(0)});
}

/// Moves a value of any size between lanes, a word at a time.
Value *IntrinsicLowering::exchange(MachineBuilder &B, WaveOperation Operation, Value *V,
                                   Value *Lane) {
  Type *T = V->getType();
  Type *Bits = B.getIntNTy(T->isPointerTy() ? 64 : T->getPrimitiveSizeInBits().getFixedValue());
  Value *Whole = B.CreateBitOrPointerCast(V, Bits);
  Value *Result = Constant::getNullValue(Bits);
  for (unsigned Shift = 0; Shift < Bits->getIntegerBitWidth(); Shift += 32) {
    Value *Word = wave(B, Operation, B.CreateLShr(Whole, Shift), Lane);
    Result = B.CreateOr(Result, B.CreateShl(B.CreateZExtOrTrunc(Word, Bits), Shift));
  }
  return B.CreateBitOrPointerCast(Result, T);
}

/// Its operands are the old value (absent from `mov.dpp`), the source, the pattern, the rows and
/// the banks that are written, and whether a missing source reads as zero.
Value *IntrinsicLowering::lowerDpp(MachineBuilder &B, CallInst &Call) {
  const unsigned First = Call.getIntrinsicID() == Intrinsic::amdgcn_update_dpp ? 1 : 0;
  auto Operand = [&](unsigned Index) { return Call.getArgOperand(First + Index); };
  auto HasBit = [&](Value *Mask, Value *Bit) {
    return B.CreateTrunc(B.CreateLShr(Mask, B.CreateZExt(Bit, Mask->getType())), B.getInt1Ty());
  };
  Value *Zero = Constant::getNullValue(Call.getType());
  Value *Old = First == 1 ? B.CreateFreeze(Call.getArgOperand(0)) : Zero;
  Value *Lane = B.read(IrEngine::get().Now.Lane);
  Value *From = B.callMachine(dppSourceLane, B.getInt32Ty(), {Operand(1), Lane});
  Value *Active = wave(B, WaveOperation::Ballot, B.getTrue(), nullptr);
  Value *HasSource =
      B.CreateLogicalAnd(B.CreateICmpNE(From, B.getInt32(NoSourceLane)), HasBit(Active, From));
  Value *Moved = B.CreateSelect(HasSource, exchange(B, WaveOperation::ReadLane, Operand(0), From),
                                B.CreateSelect(Operand(4), Zero, Old));
  Value *IsWritten = B.CreateAnd(HasBit(Operand(2), B.CreateLShr(Lane, 4)),
                                 HasBit(Operand(3), B.CreateAnd(B.CreateLShr(Lane, 2), 3)));
  return B.CreateSelect(IsWritten, Moved, Old);
}

Value *IntrinsicLowering::lowerWave(MachineBuilder &B, CallInst &Call) {
  auto Operand = [&](unsigned Index) { return Call.getArgOperand(Index); };
  auto Ballot = [&](Value *Condition) {
    return B.CreateTrunc(wave(B, WaveOperation::Ballot, Condition, nullptr), Call.getType());
  };
  auto CountBelow = [&](unsigned Shift) {
    // A work-item knows its lane only when it has a stack of its own.
    Waits = true;
    Value *Lane = B.CreateZExt(B.read(IrEngine::get().Now.Lane), B.getInt64Ty());
    Value *Below = B.CreateSub(B.CreateShl(B.getInt64(1), Lane), B.getInt64(1));
    Value *Half = B.CreateTrunc(B.CreateLShr(Below, Shift), B.getInt32Ty());
    return B.CreateAdd(B.CreateUnaryIntrinsic(Intrinsic::ctpop, B.CreateAnd(Half, Operand(0))),
                       Operand(1));
  };
  if (compat::callsIntrinsic(Call, "llvm.amdgcn.icmp") ||
      compat::callsIntrinsic(Call, "llvm.amdgcn.fcmp"))
    return Ballot(
        B.CreateCmp(static_cast<CmpInst::Predicate>(cast<ConstantInt>(Operand(2))->getZExtValue()),
                    Operand(0), Operand(1)));
  switch (Call.getIntrinsicID()) {
  case Intrinsic::amdgcn_s_barrier:
    Waits = true;
    return B.callMachine(groupBarrier, B.getVoidTy(), {});
  case Intrinsic::amdgcn_wave_barrier:
    return wave(B, WaveOperation::Barrier, B.getInt32(0), nullptr);
  case Intrinsic::amdgcn_ballot:
    return Ballot(Operand(0));
  case Intrinsic::read_register: {
    const auto *Node = cast<MDNode>(cast<MetadataAsValue>(Operand(0))->getMetadata());
    const StringRef Name = cast<MDString>(Node->getOperand(0))->getString();
    if (!Name.starts_with("exec"))
      return nullptr;
    return B.CreateTrunc(B.CreateLShr(wave(B, WaveOperation::Ballot, B.getTrue(), nullptr),
                                      Name == "exec_hi" ? 32 : 0),
                         Call.getType());
  }
  case Intrinsic::amdgcn_readfirstlane:
    return exchange(B, WaveOperation::FirstLane, Operand(0), nullptr);
  case Intrinsic::amdgcn_readlane:
    return exchange(B, WaveOperation::ReadLane, Operand(0), Operand(1));
  case Intrinsic::amdgcn_ds_bpermute:
    return exchange(B, WaveOperation::ReadLane, Operand(1), B.CreateLShr(Operand(0), 2));
  case Intrinsic::amdgcn_update_dpp:
  case Intrinsic::amdgcn_mov_dpp:
    return lowerDpp(B, Call);
  case Intrinsic::amdgcn_ds_swizzle:
    return exchange(B, WaveOperation::ReadLane, Operand(0),
                    B.callMachine(swizzleSourceLane, B.getInt32Ty(),
                                  {Operand(1), B.read(IrEngine::get().Now.Lane)}));
  case Intrinsic::amdgcn_mbcnt_lo:
    return CountBelow(0);
  case Intrinsic::amdgcn_mbcnt_hi:
    return CountBelow(32);
  default:
    return nullptr;
  }
}

Value *IntrinsicLowering::lowerCall(MachineBuilder &B, CallInst &Call) {
  if (Call.isInlineAsm())
    return lowerAssembly(Call);
  if (!isa<IntrinsicInst>(Call))
    return nullptr;
  if (Value *V = lowerState(B, Call))
    return V;
  if (Value *V = lowerWave(B, Call))
    return V;
  return lowerArithmetic(B, Call);
}

bool IntrinsicLowering::lower(Function &F) {
  Waits = false;
  SmallVector<CallInst *> Calls;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : *Block)
      if (auto *Call = dyn_cast<CallInst>(&I); Call && needsLowering(*Call))
        Calls.push_back(Call);
  for (CallInst *Call : Calls) {
    MachineBuilder B(Call);
    if (const Function *Callee = Call->getCalledFunction();
        Callee ? !Callee->isDeclaration() : !Call->isInlineAsm()) {
      B.callMachine(enterCall, B.getVoidTy(), {B.getInt32(++Sites)});
      MachineBuilder(Call->getNextNode()).callMachine(leaveCall, B.getVoidTy(), {});
      continue;
    }
    Value *Result = lowerCall(B, *Call);
    if (!Result) {
      B.stop(RunResult::Unsupported, Call->isInlineAsm()
                                         ? Twine("inline assembly")
                                         : "unsupported: " + Call->getCalledOperand()->getName());
      Result = PoisonValue::get(Call->getType()->isVoidTy() ? B.getInt1Ty() : Call->getType());
    }
    if (!Call->use_empty())
      Call->replaceAllUsesWith(Result);
    Call->eraseFromParent();
  }
  return Waits;
}

} // namespace gridfold
