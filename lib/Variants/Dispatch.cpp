/// \file
/// The host code that picks a variant.
///
/// Soundness: the guard reads the very values that the runtime is about to be given, and tests
/// everything that the variant assumes. Any other launch keeps the original's handle, and so does
/// every launch that the program could tell apart: one that a graph captures, since the graph
/// would show the handle and let its sizes be changed; one with enough dynamic LDS to depend on a
/// function attribute; and one whose original the runtime takes from another module, if the kernel
/// uses device globals.

#include "gridfold/Variants/Dispatch.h"
#include "gridfold/HIPHost/HipRuntime.h"
#include "gridfold/Launch/KernelNames.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace gridfold {
namespace {

/// No launch needs hipFuncSetAttribute for this much dynamic LDS.
constexpr uint64_t PlainDynamicLds = uint64_t{48} * 1024;
/// The value of hipStreamPerThread.
constexpr uint64_t PerThreadStream = 2;

/// Builds a function as a list of tests, each of which either goes on or leaves.
class TestBuilder : public IRBuilder<> {
public:
  TestBuilder(Module &M, Type *Result, ArrayRef<Type *> Parameters, const Twine &Name)
      : IRBuilder<>(M.getContext()),
        F(Function::createWithDefaultAttr(FunctionType::get(Result, Parameters, false),
                                          GlobalValue::InternalLinkage, 0, Name, &M)) {
    SetInsertPoint(newBlock());
  }

  Function *function() const { return F; }
  BasicBlock *newBlock() { return BasicBlock::Create(getContext(), "", F); }
  BasicBlock *returning(Value *Result) {
    BasicBlock *Block = newBlock();
    ReturnInst::Create(getContext(), Result, Block);
    return Block;
  }
  void require(Value *Condition, BasicBlock *Otherwise) {
    BasicBlock *Next = newBlock();
    CreateCondBr(Condition, Next, Otherwise);
    SetInsertPoint(Next);
  }
  void requireWithin(Value *V, uint64_t Min, uint64_t Max, BasicBlock *Otherwise) {
    Type *T = V->getType();
    if (Min != 0 || Max != maxUIntN(T->getIntegerBitWidth()))
      require(CreateICmpULE(CreateSub(V, ConstantInt::get(T, Min)), ConstantInt::get(T, Max - Min)),
              Otherwise);
  }
  Value *callRuntime(StringRef Name, ArrayRef<Value *> Operands) {
    const auto Types = map_to_vector(Operands, std::mem_fn(&Value::getType));
    return CreateCall(
        F->getParent()->getOrInsertFunction(Name, FunctionType::get(getInt32Ty(), Types, false)),
        Operands);
  }

private:
  Function *F;
};

/// `bool(stream)`: true if a launch on the stream certainly runs now, and not in a graph. The
/// thread's last error is the same afterwards: with one pending we do not ask, and we clear ours.
Function *buildRunsDirectly(Module &M) {
  TestBuilder B(M, Type::getInt1Ty(M.getContext()), PointerType::getUnqual(M.getContext()),
                "gridfold.runs_directly");
  Value *Stream = B.function()->getArg(0);
  Value *Status = B.CreateAlloca(B.getInt32Ty());
  BasicBlock *No = B.returning(B.getFalse());
  BasicBlock *Failed = B.newBlock();
  // The legacy default stream cannot be captured.
  B.require(B.CreateIsNotNull(Stream), B.returning(B.getTrue()));
  B.require(B.CreateIsNull(B.callRuntime("hipPeekAtLastError", {})), No);
  B.CreateStore(B.getInt32(0), Status);
  B.require(B.CreateIsNull(B.callRuntime("hipStreamIsCapturing", {Stream, Status})), Failed);
  B.CreateRet(B.CreateIsNull(B.CreateLoad(B.getInt32Ty(), Status)));
  B.SetInsertPoint(Failed);
  B.callRuntime("hipGetLastError", {});
  B.CreateBr(No);
  return B.function();
}

class GuardWriter {
public:
  GuardWriter(Module &M, uint64_t UnitTag) : M(M), UnitTag(UnitTag) {}

  void guard(GlobalVariable &Original, const Registration &Registered, ArrayRef<Route> Routes,
             ArrayRef<CallBase *> Calls) {
    if (!RunsDirectly)
      RunsDirectly = buildRunsDirectly(M);
    Function *Pick = buildPick(Original, Registered, Routes, Calls.front()->getFunctionType());
    for (CallBase *Call : Calls) {
      IRBuilder<> B(Call);
      SmallVector<Value *> Operands(Call->args());
      if (usesPerThreadStream(*Call))
        Operands[Stream] = B.CreateSelect(
            B.CreateIsNull(Operands[Stream]),
            B.CreateIntToPtr(B.getInt64(PerThreadStream), B.getPtrTy()), Operands[Stream]);
      Call->setArgOperand(Handle, B.CreateCall(Pick, Operands));
    }
  }

private:
  /// Takes hipLaunchKernel's operands, and returns the handle to launch.
  Function *buildPick(GlobalVariable &Original, const Registration &Registered,
                      ArrayRef<Route> Routes, FunctionType *LaunchType) {
    TestBuilder B(M, Original.getType(), LaunchType->params(),
                  "gridfold.pick." + Original.getName());
    BasicBlock *KeepOriginal = B.returning(&Original);
    if (Routes.front().UsesModuleState && !Original.hasLocalLinkage())
      requireFirstRegistration(B, Original, KeepOriginal);
    for (const Route &R : Routes) {
      const std::string Suffix = variantSuffix(UnitTag, R.Slot);
      // Not constant, so that nothing merges it with another handle.
      auto *Variant = new GlobalVariable(M, Original.getValueType(), /*isConstant=*/false,
                                         GlobalValue::InternalLinkage, Original.getInitializer(),
                                         Original.getName() + Suffix);
      registerLike(Registered, *Variant, (Registered.DeviceName + Suffix).str());
      BasicBlock *TryNext = B.newBlock();
      requireLaunch(B, R.Guard, TryNext);
      B.CreateRet(B.CreateSelect(B.CreateCall(RunsDirectly, B.function()->getArg(Stream)), Variant,
                                 &Original));
      B.SetInsertPoint(TryNext);
    }
    B.CreateBr(KeepOriginal);
    return B.function();
  }

  static void requireLaunch(TestBuilder &B, const Launch &Guard, BasicBlock *Otherwise) {
    auto RequireBox = [&](unsigned XY, unsigned Z, const Dim3<Interval> &Box) {
      Value *Packed = B.function()->getArg(XY);
      const std::array<Value *, NumDims> Sizes{
          B.CreateTrunc(Packed, B.getInt32Ty()),
          B.CreateTrunc(B.CreateLShr(Packed, 32), B.getInt32Ty()), B.function()->getArg(Z)};
      for (auto [Size, Allowed] : zip_equal(Sizes, Box))
        B.requireWithin(Size, Allowed.Min, Allowed.Max, Otherwise);
      return Sizes;
    };
    auto Wide = [&](Value *V) { return B.CreateZExt(V, B.getInt64Ty()); };
    const auto Block = RequireBox(BlockXY, BlockZ, Guard.Block);
    const auto Grid = RequireBox(GridXY, GridZ, Guard.Grid);
    // The first test keeps the second product from wrapping.
    if (Guard.MaxThreads != MaxFlatSize) {
      Value *Area = B.CreateMul(Wide(Block[0]), Wide(Block[1]));
      B.requireWithin(Area, 0, Guard.MaxThreads, Otherwise);
      B.requireWithin(B.CreateMul(Area, Wide(Block[2])), 0, Guard.MaxThreads, Otherwise);
    }
    B.requireWithin(B.function()->getArg(SharedBytes), 0,
                    Guard.MayUseDynamicLds ? PlainDynamicLds : 0, Otherwise);

    Value *Array = B.function()->getArg(Arguments);
    if (!Guard.Arguments.empty())
      B.require(B.CreateIsNotNull(Array), Otherwise);
    for (const ArgumentFact &A : Guard.Arguments) {
      Value *Address =
          B.CreateLoad(B.getPtrTy(), B.CreateConstGEP1_64(B.getPtrTy(), Array, A.Index));
      // An argument that the program never set must not make the branch undefined.
      Value *Bits =
          B.CreateFreeze(B.CreateAlignedLoad(B.getIntNTy(A.Bytes * 8), Address, Align(1)));
      B.requireWithin(Bits, A.Min, A.Max, Otherwise);
      if (A.Covered != Coverage::None)
        B.require(B.CreateICmp(A.Covered == Coverage::Equals ? CmpInst::ICMP_EQ : CmpInst::ICMP_ULE,
                               Wide(Bits), B.CreateMul(Wide(Block[0]), Wide(Grid[0]))),
                  Otherwise);
    }
  }

  /// When one object file is linked into several shared libraries, they share one handle, and the
  /// first library to start owns it. A symbol that binds as the handle does records which that was.
  void requireFirstRegistration(TestBuilder &B, GlobalVariable &Original, BasicBlock *Otherwise) {
    PointerType *Pointer = B.getPtrTy();
    auto *Owner = new GlobalVariable(M, Pointer, /*isConstant=*/false, GlobalValue::WeakAnyLinkage,
                                     ConstantPointerNull::get(Pointer),
                                     Original.getName() + ".gridfold_owner");
    Owner->setVisibility(Original.getVisibility());
    Owner->setDSOLocal(Original.isDSOLocal());
    B.require(B.CreateICmpEQ(B.CreateLoad(Pointer, Owner), B.function()), Otherwise);

    TestBuilder Claim(M, B.getVoidTy(), {}, "gridfold.claim." + Original.getName());
    Claim.require(Claim.CreateIsNull(Claim.CreateLoad(Pointer, Owner)), Claim.returning(nullptr));
    Claim.CreateStore(B.function(), Owner);
    Claim.CreateRetVoid();
    constexpr int DefaultPriority = 65535;
    appendToGlobalCtors(M, Claim.function(), DefaultPriority);
  }

  Module &M;
  uint64_t UnitTag;
  Function *RunsDirectly = nullptr;
};

} // namespace

bool addGuards(Module &M, ArrayRef<Route> Routes, uint64_t UnitTag) {
  StringMap<SmallVector<Route, 1>> ByKernel;
  for (const Route &R : Routes)
    ByKernel[R.Kernel].push_back(R);
  DenseMap<Value *, SmallVector<CallBase *, 2>> Calls;
  for (CallBase *Call : launchCalls(M))
    Calls[Call->getArgOperand(Handle)].push_back(Call);

  GuardWriter Writer(M, UnitTag);
  bool Changed = false;
  for (auto &[Original, Registered] : registeredKernels(M)) {
    const auto Own = ByKernel.find(sourceName(Registered.DeviceName));
    if (Own == ByKernel.end() || isVariantName(Registered.DeviceName) ||
        !Original->hasInitializer() || !Calls.contains(Original))
      continue;
    Writer.guard(*Original, Registered, Own->second, Calls[Original]);
    Changed = true;
  }
  return Changed;
}

} // namespace gridfold
