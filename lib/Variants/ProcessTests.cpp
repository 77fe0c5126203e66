#include "ProcessTests.h"

#include "gridfold/AMDGPU/KernelFigures.h"
#include "gridfold/HIPHost/HipRuntime.h"
#include "gridfold/Launch/Widening.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace gridfold {
namespace {

/// The values of hipStreamLegacy and hipStreamPerThread. The null stream is below both.
constexpr uint64_t LegacyStream = 1;
constexpr uint64_t PerThreadStream = 2;

Value *isDefaultStream(IRBuilderBase &B, Value *Stream) {
  return B.CreateICmpULE(B.CreatePtrToInt(Stream, B.getInt64Ty()), B.getInt64(LegacyStream));
}

/// Threads that race to fill in a cached answer each store one that is right.
Value *loadCached(IRBuilderBase &B, Type *T, Value *From) {
  LoadInst *Load = B.CreateLoad(T, From);
  Load->setAtomic(AtomicOrdering::Monotonic);
  return Load;
}

void storeCached(IRBuilderBase &B, Value *V, Value *To) {
  B.CreateStore(V, To)->setAtomic(AtomicOrdering::Monotonic);
}

Value *hasNoError(TestBuilder &B) {
  return B.CreateIsNull(callExternal(B, "hipPeekAtLastError", B.getInt32Ty()));
}

/// -1 for a stream that is not valid. The default streams are the current device's. The query
/// leaves the last error alone.
Value *deviceOf(TestBuilder &B, Value *Stream) {
  Value *IsDefault =
      B.CreateICmpULE(B.CreatePtrToInt(Stream, B.getInt64Ty()), B.getInt64(PerThreadStream));
  return callExternal(B, "hipGetStreamDeviceId", B.getInt32Ty(),
                      B.CreateSelect(IsDefault, ConstantPointerNull::get(B.getPtrTy()), Stream));
}

/// In a function whose parameters start with hipLaunchKernel's.
Value *volumeOf(TestBuilder &B, LaunchOperand XY, LaunchOperand Z) {
  Value *Product = B.getInt64(1);
  for (Value *Size : unpackSizes(B, B.function()->getArg(XY), B.function()->getArg(Z)))
    Product = B.CreateMul(Product, B.wide(Size));
  return Product;
}

/// Calls the runtime, and leaves if that fails. The failure is then fetched if \p HadNoError.
///
/// Up to HIP 6 every call replaces the thread's last error, as the launch is about to. From HIP 7
/// only a failure does, and it stays until it is fetched. An error that it replaced is lost.
void ask(TestBuilder &B, StringRef Name, ArrayRef<Value *> Operands, Value *HadNoError) {
  BasicBlock *Answered = B.newBlock();
  BasicBlock *Failed = B.newBlock();
  B.CreateCondBr(B.CreateIsNull(callExternal(B, Name, B.getInt32Ty(), Operands)), Answered, Failed);
  B.SetInsertPoint(Failed);
  B.require(HadNoError);
  callExternal(B, "hipGetLastError", B.getInt32Ty());
  B.CreateBr(B.Otherwise);
  B.SetInsertPoint(Answered);
}

} // namespace

CallInst *callExternal(TestBuilder &B, StringRef Name, Type *Result, ArrayRef<Value *> Operands) {
  const auto Types = map_to_vector(Operands, std::mem_fn(&Value::getType));
  return B.CreateCall(
      B.function()->getParent()->getOrInsertFunction(Name, FunctionType::get(Result, Types, false)),
      Operands);
}

Function *buildIsSwitchedOn(Module &M) {
  constexpr uint64_t On = 1, Off = 2;
  TestBuilder B(M, Type::getInt1Ty(M.getContext()), {}, "gridfold.is_switched_on");
  // One word for all the files of a program or a library, which may come from different releases.
  // So a new meaning needs a new name.
  auto *Switch =
      new GlobalVariable(M, B.getInt64Ty(), /*isConstant=*/false, GlobalValue::LinkOnceODRLinkage,
                         B.getInt64(0), "gridfold.switch");
  Switch->setVisibility(GlobalValue::HiddenVisibility);
  Switch->setComdat(M.getOrInsertComdat(Switch->getName()));
  Value *Known = loadCached(B, B.getInt64Ty(), Switch);
  B.Otherwise = B.returning(B.CreateICmpEQ(Known, B.getInt64(On)));
  B.require(B.CreateIsNull(Known));
  Value *Text = callExternal(B, "getenv", B.getPtrTy(), B.CreateGlobalString("GRIDFOLD_VARIANTS"));
  Text = B.CreateSelect(B.CreateIsNull(Text), B.CreateGlobalString(""), Text);
  Value *IsOn = B.CreateIsNotNull(
      callExternal(B, "strcmp", B.getInt32Ty(), {Text, B.CreateGlobalString("0")}));
  storeCached(B, B.CreateSelect(IsOn, B.getInt64(On), B.getInt64(Off)), Switch);
  B.CreateRet(IsOn);
  return B.function();
}

Value *perThreadStream(IRBuilderBase &B, Value *Stream) {
  return B.CreateSelect(isDefaultStream(B, Stream),
                        B.CreateIntToPtr(B.getInt64(PerThreadStream), B.getPtrTy()), Stream);
}

// The query fails only for a stream that is not valid. The launch then fails too, and so would have
// replaced an earlier error in any case.
Function *buildRunsNow(Module &M) {
  TestBuilder B(M, Type::getInt1Ty(M.getContext()), {PointerType::getUnqual(M.getContext())},
                "gridfold.runs_now");
  Value *Stream = B.function()->getArg(0);
  Value *Status = B.CreateAlloca(B.getInt32Ty());
  // The legacy default stream cannot be captured, and asking can fail while another stream is.
  B.Otherwise = B.returning(B.getTrue());
  B.require(B.CreateNot(isDefaultStream(B, Stream)));
  B.Otherwise = B.returning(B.getFalse());
  ask(B, "hipStreamIsCapturing", {Stream, Status}, hasNoError(B));
  B.CreateRet(B.CreateIsNull(B.CreateLoad(B.getInt32Ty(), Status)));
  return B.function();
}

/// Goes on where \p Cache is still empty, and no pending error forbids asking the runtime.
void answerIfCached(TestBuilder &B, Type *T, Value *Cache, function_ref<void(Value *)> Answer) {
  Value *Known = loadCached(B, T, Cache);
  BasicBlock *Unknown = B.newBlock();
  BasicBlock *No = std::exchange(B.Otherwise, Unknown);
  B.require(B.CreateIsNotNull(Known));
  Answer(Known);

  B.SetInsertPoint(Unknown);
  B.Otherwise = No;
  B.require(hasNoError(B));
}

// The query loads the code object, as a launch does whether or not it is captured. It touches no
// stream, and the runtime allows it during a capture. It answers for the current device, with the
// kernel's `.max_flat_workgroup_size`. It waits for a launch with no error pending.
Function *buildTakesBlock(Module &M, unsigned Devices) {
  // A hipFuncAttributes has 56 bytes in HIP 5 to 7. The rest is room for it to grow.
  constexpr uint64_t AttributeWords = 32, MaxThreadsAt = 28;
  SmallVector<Type *> Parameters(plainLaunchType(M.getContext())->params());
  Parameters.push_back(Parameters[Handle]);
  TestBuilder B(M, Type::getInt1Ty(M.getContext()), Parameters, "gridfold.takes_block");
  Value *Attributes = B.CreateAlloca(ArrayType::get(B.getInt64Ty(), AttributeWords));
  BasicBlock *No = B.Otherwise = B.returning(B.getFalse());
  const auto Answer = [&](Value *Most) {
    B.CreateRet(B.CreateAnd(B.CreateICmpNE(Most, B.getInt16(StubBlockSize)),
                            B.CreateICmpULE(volumeOf(B, BlockXY, BlockZ), B.wide(Most))));
  };
  Value *Device = Devices == 1 ? B.getInt32(0) : deviceOf(B, B.function()->getArg(Stream));
  B.require(B.CreateICmpULT(Device, B.getInt32(Devices)));
  Value *Cache = B.CreateGEP(B.getInt16Ty(), B.function()->getArg(Parameters.size() - 1), Device);
  answerIfCached(B, B.getInt16Ty(), Cache, Answer);
  if (Devices != 1)
    B.require(B.CreateICmpEQ(Device, deviceOf(B, ConstantPointerNull::get(B.getPtrTy()))));
  B.Otherwise = B.newBlock();
  ask(B, "hipFuncGetAttributes", {Attributes, B.function()->getArg(Handle)}, B.getTrue());
  Value *Most = B.CreateLoad(B.getInt16Ty(), B.CreatePtrAdd(Attributes, B.getInt64(MaxThreadsAt)));
  storeCached(B, Most, Cache);
  Answer(Most);
  B.SetInsertPoint(B.Otherwise);
  storeCached(B, B.getInt16(StubBlockSize), Cache);
  B.CreateBr(No);
  return B.function();
}

// The query touches no stream, and the runtime allows it during a capture.
Function *buildFillsDevice(Module &M) {
  // hipDeviceAttributeMultiprocessorCount, from HIP 5 on.
  constexpr unsigned UnitsAttribute = 63;
  IRBuilder<> Types(M.getContext());
  TestBuilder B(M, Types.getInt1Ty(), {Types.getPtrTy(), Types.getInt64Ty()},
                "gridfold.fills_device");
  Value *Threads = B.function()->getArg(1);
  Value *Units = B.CreateAlloca(B.getInt32Ty());
  const auto Answer = [&](Value *Count) {
    B.CreateRet(
        B.CreateICmpUGE(Threads, B.CreateMul(B.wide(Count), B.getInt64(Widening::ThreadsPerUnit))));
  };
  B.Otherwise = B.returning(B.getFalse());
  B.require(B.CreateICmpUGE(Threads, B.getInt64(Widening::ThreadsPerUnit)));
  Value *Device = deviceOf(B, B.function()->getArg(0));
  B.require(B.CreateICmpULT(Device, B.getInt32(MaxDevices)));
  Type *Counts = ArrayType::get(B.getInt32Ty(), MaxDevices);
  Value *Cache =
      B.CreateGEP(B.getInt32Ty(),
                  new GlobalVariable(M, Counts, /*isConstant=*/false, GlobalValue::InternalLinkage,
                                     Constant::getNullValue(Counts), "gridfold.units"),
                  Device);
  answerIfCached(B, B.getInt32Ty(), Cache, Answer);
  ask(B, "hipDeviceGetAttribute", {Units, B.getInt32(UnitsAttribute), Device}, B.getTrue());
  Value *Count = B.CreateLoad(B.getInt32Ty(), Units);
  storeCached(B, Count, Cache);
  Answer(Count);
  return B.function();
}

// With the block as its limit, the query gives the very number of blocks above which the runtime
// refuses a cooperative launch. It answers for the current device.
Function *buildIsResident(Module &M) {
  TestBuilder B(M, Type::getInt1Ty(M.getContext()), plainLaunchType(M.getContext())->params(),
                "gridfold.is_resident");
  auto Operand = [&](LaunchOperand Which) { return B.function()->getArg(Which); };
  Value *Most = B.CreateAlloca(B.getInt32Ty());
  Value *BestBlock = B.CreateAlloca(B.getInt32Ty());
  B.Otherwise = B.returning(B.getFalse());
  B.require(hasNoError(B));
  ask(B, "hipOccupancyMaxPotentialBlockSize",
      {Most, BestBlock, Operand(Handle), Operand(SharedBytes),
       B.CreateTrunc(volumeOf(B, BlockXY, BlockZ), B.getInt32Ty())},
      B.getTrue());
  B.require(
      B.CreateICmpULE(volumeOf(B, GridXY, GridZ), B.wide(B.CreateLoad(B.getInt32Ty(), Most))));
  B.Otherwise = B.returning(B.getTrue());
  B.require(B.CreateNot(isDefaultStream(B, Operand(Stream))));
  Value *Current = deviceOf(B, ConstantPointerNull::get(B.getPtrTy()));
  B.CreateRet(B.CreateICmpEQ(deviceOf(B, Operand(Stream)), Current));
  return B.function();
}

} // namespace gridfold
