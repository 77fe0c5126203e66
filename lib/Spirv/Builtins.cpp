/// \file
/// SPIR-V's instructions that the translator leaves as calls.
#include "Import.h"

#include "Words.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;

namespace gridfold {

namespace {

/// A scope or an ordering that is not a constant gets the strongest.
SyncScope::ID scopeOf(const Value *Scope) {
  static constexpr std::array Names{"", "agent", "workgroup", "wavefront", "singlethread"};
  const auto *Number = dyn_cast<ConstantInt>(Scope);
  return Scope->getContext().getOrInsertSyncScopeID(
      Number && Number->getValue().ult(Names.size()) ? Names[Number->getZExtValue()] : "");
}

AtomicOrdering orderOf(const Value *Semantics) {
  const auto *Number = dyn_cast<ConstantInt>(Semantics);
  const uint64_t Bits = Number ? Number->getZExtValue() : uint64_t{spv::SequentiallyConsistent};
  if ((Bits & spv::SequentiallyConsistent) != 0)
    return AtomicOrdering::SequentiallyConsistent;
  const bool Acquires = (Bits & (spv::Acquire | spv::AcquireRelease)) != 0;
  if ((Bits & (spv::Release | spv::AcquireRelease)) != 0)
    return Acquires ? AtomicOrdering::AcquireRelease : AtomicOrdering::Release;
  return Acquires ? AtomicOrdering::Acquire : AtomicOrdering::Monotonic;
}

Value *lowerAtomic(IRBuilder<> &B, CallInst &Call, StringRef Name) {
  if (Call.arg_size() < 3)
    return nullptr;
  Value *Pointer = Call.getArgOperand(0);
  const SyncScope::ID Scope = scopeOf(Call.getArgOperand(1));
  const AtomicOrdering Order = orderOf(Call.getArgOperand(2));
  if (Name == "Load") {
    LoadInst *Load = B.CreateLoad(Call.getType(), Pointer);
    Load->setAtomic(Order, Scope);
    return Load;
  }
  if (Name == "IIncrement" || Name == "IDecrement")
    return B.CreateAtomicRMW(Name == "IIncrement" ? AtomicRMWInst::Add : AtomicRMWInst::Sub,
                             Pointer, ConstantInt::get(Call.getType(), 1), std::nullopt, Order,
                             Scope);
  if (Name.starts_with("CompareExchange") && Call.arg_size() == 6)
    return B.CreateExtractValue(B.CreateAtomicCmpXchg(Pointer, Call.getArgOperand(5),
                                                      Call.getArgOperand(4), std::nullopt, Order,
                                                      orderOf(Call.getArgOperand(3)), Scope),
                                0);
  if (Call.arg_size() != 4)
    return nullptr;
  if (Name == "Store") {
    StoreInst *Store = B.CreateStore(Call.getArgOperand(3), Pointer);
    Store->setAtomic(Order, Scope);
    return Store;
  }
  using enum AtomicRMWInst::BinOp;
  const auto Operation = StringSwitch<AtomicRMWInst::BinOp>(Name)
                             .Case("Exchange", Xchg)
                             .Case("IAdd", Add)
                             .Case("ISub", Sub)
                             .Case("And", And)
                             .Case("Or", Or)
                             .Case("Xor", Xor)
                             .Case("SMin", Min)
                             .Case("SMax", Max)
                             .Case("UMin", UMin)
                             .Case("UMax", UMax)
                             .Case("FAddEXT", FAdd)
                             .Case("FMinEXT", FMin)
                             .Case("FMaxEXT", FMax)
                             .Default(BAD_BINOP);
  return Operation == BAD_BINOP ? nullptr
                                : B.CreateAtomicRMW(Operation, Pointer, Call.getArgOperand(3),
                                                    std::nullopt, Order, Scope);
}

Value *lowerBarrier(IRBuilder<> &B, CallInst &Call, StringRef Name) {
  if (Name == "MemoryBarrier" && Call.arg_size() == 2) {
    const AtomicOrdering Order = orderOf(Call.getArgOperand(1));
    return B.CreateFence(Order == AtomicOrdering::Monotonic ? AtomicOrdering::AcquireRelease
                                                            : Order,
                         scopeOf(Call.getArgOperand(0)));
  }
  if (Name != "ControlBarrier" || Call.arg_size() != 3)
    return nullptr;
  const auto *Among = dyn_cast<ConstantInt>(Call.getArgOperand(0));
  if (!Among || !is_contained<uint64_t>({spv::Workgroup, spv::Subgroup}, Among->getZExtValue()))
    return nullptr;
  const SyncScope::ID Scope = scopeOf(Call.getArgOperand(1));
  B.CreateFence(AtomicOrdering::Release, Scope);
  B.CreateIntrinsic(B.getVoidTy(),
                    Among->equalsInt(spv::Workgroup) ? Intrinsic::amdgcn_s_barrier
                                                     : Intrinsic::amdgcn_wave_barrier,
                    {});
  return B.CreateFence(AtomicOrdering::Acquire, Scope);
}

Value *callLibrary(IRBuilder<> &B, CallInst &Call, const Twine &Name) {
  return B.CreateCall(Call.getModule()->getOrInsertFunction(Name.str(), Call.getFunctionType()),
                      SmallVector<Value *>(Call.args()));
}

Value *lowerVariable(IRBuilder<> &B, CallInst &Call, StringRef Name) {
  const StringRef Query = StringSwitch<StringRef>(Name)
                              .Case("GlobalInvocationId", "global_id")
                              .Case("LocalInvocationId", "local_id")
                              .Case("WorkgroupId", "group_id")
                              .Case("WorkgroupSize", "local_size")
                              .Case("EnqueuedWorkgroupSize", "enqueued_local_size")
                              .Case("NumWorkgroups", "num_groups")
                              .Case("GlobalSize", "global_size")
                              .Case("GlobalOffset", "global_offset")
                              .Case("WorkDim", "work_dim")
                              .Case("GlobalLinearId", "global_linear_id")
                              .Case("LocalInvocationIndex", "local_linear_id")
                              .Default("");
  return Query.empty() ? nullptr : callLibrary(B, Call, "__ockl_get_" + Query);
}

/// OpenCL's extended instructions.
Value *lowerMath(IRBuilder<> &B, CallInst &Call, StringRef Name) {
  const Intrinsic::ID ID = StringSwitch<Intrinsic::ID>(Name)
                               .Case("s_min", Intrinsic::smin)
                               .Case("s_max", Intrinsic::smax)
                               .Case("u_min", Intrinsic::umin)
                               .Case("u_max", Intrinsic::umax)
                               .Case("s_add_sat", Intrinsic::sadd_sat)
                               .Case("u_add_sat", Intrinsic::uadd_sat)
                               .Case("s_sub_sat", Intrinsic::ssub_sat)
                               .Case("u_sub_sat", Intrinsic::usub_sat)
                               .Case("popcount", Intrinsic::ctpop)
                               .Case("mad", Intrinsic::fmuladd)
                               .Case("fma", Intrinsic::fma)
                               .Case("fabs", Intrinsic::fabs)
                               .Case("fmin", Intrinsic::minnum)
                               .Case("fmax", Intrinsic::maxnum)
                               .Case("floor", Intrinsic::floor)
                               .Case("ceil", Intrinsic::ceil)
                               .Case("sqrt", Intrinsic::sqrt)
                               .Default(Intrinsic::not_intrinsic);
  Type *T = Call.getType();
  if (Call.arg_empty() || any_of(Call.args(), [&](const Use &U) { return U->getType() != T; }))
    return nullptr;
  if (ID != Intrinsic::not_intrinsic)
    return B.CreateIntrinsic(ID, T, SmallVector<Value *>(Call.args()));
  if (Name == "clz" || Name == "ctz" || Name == "s_abs")
    return B.CreateBinaryIntrinsic(Name == "clz"   ? Intrinsic::ctlz
                                   : Name == "ctz" ? Intrinsic::cttz
                                                   : Intrinsic::abs,
                                   Call.getArgOperand(0), B.getFalse());
  if (!T->isFloatingPointTy())
    return nullptr;
  return callLibrary(B, Call, "__ocml_" + Name + "_f" + Twine(T->getScalarSizeInBits()));
}

/// The translator renames this intrinsic when it gives its result a named type.
Value *lowerOverflow(IRBuilder<> &B, CallInst &Call) {
  Value *Pair = B.CreateBinaryIntrinsic(Intrinsic::umul_with_overflow, Call.getArgOperand(0),
                                        Call.getArgOperand(1));
  Value *Result = PoisonValue::get(Call.getType());
  for (unsigned Part : {0, 1})
    Result = B.CreateInsertValue(Result, B.CreateExtractValue(Pair, Part), Part);
  return Result;
}

Value *lower(CallInst &Call, StringRef Name) {
  IRBuilder<> B(&Call);
  if (Name.starts_with("old_llvm.umul.with.overflow"))
    return lowerOverflow(B, Call);
  Name.consume_front("__spirv_");
  if (Name.consume_front("Atomic"))
    return lowerAtomic(B, Call, Name);
  if (Name.consume_front("BuiltIn"))
    return lowerVariable(B, Call, Name);
  if (Name.consume_front("ocl_"))
    return lowerMath(B, Call, Name);
  return lowerBarrier(B, Call, Name);
}

} // namespace

Error lowerBuiltins(Module &M) {
  for (Function &F : make_early_inc_range(M)) {
    const std::string Name = functionName(F.getName());
    if (!F.isDeclaration() || (!Name.starts_with("__spirv_") && !Name.starts_with("old_llvm.")))
      continue;
    for (User *U : make_early_inc_range(F.users())) {
      auto *Call = dyn_cast<CallInst>(U);
      Value *Result = Call ? lower(*Call, Name) : nullptr;
      if (!Result)
        return makeError("it uses " + displayName(F.getName()) + ", which cannot be imported");
      if (!Call->use_empty())
        Call->replaceAllUsesWith(Result);
      Call->eraseFromParent();
    }
    F.eraseFromParent();
  }
  return Error::success();
}

} // namespace gridfold
