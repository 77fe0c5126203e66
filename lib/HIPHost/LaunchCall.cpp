/// \file
/// The runtime's functions that launch a registered kernel, as x86-64 passes their operands.
#include "gridfold/HIPHost/HipRuntime.h"

using namespace llvm;

namespace gridfold {
namespace {

struct EntryPoint {
  StringLiteral Name;
  /// A pointer, or an integer of 8 or 4 bytes, for each parameter.
  StringLiteral Parameters;
  LaunchKind Kind = LaunchKind::Ordinary;
};

constexpr auto EntryPoints = std::to_array<EntryPoint>({
    {PlainLaunch, "p8484p8p"},
    {"hipLaunchKernel_spt", "p8484p8p"},
    {"hipExtLaunchKernel", "p8484p8ppp4"},
    {"hipLaunchCooperativeKernel", "p8484p4p", LaunchKind::Cooperative},
    {"hipLaunchCooperativeKernel_spt", "p8484p4p", LaunchKind::Cooperative},
    {"hipLaunchKernelExC", "ppp", LaunchKind::Unknown},
    {"hipGraphAddKernelNode", "ppp8p", LaunchKind::Node},
});

// hipLaunchKernelExC(config, handle, arguments), and the offsets in a hipLaunchConfig_t.
namespace config {
constexpr unsigned Operand = 0, HandleOperand = 1, ArgumentsOperand = 2;
constexpr unsigned Grid = 0, Block = 12, SharedBytes = 24, Stream = 32, Attributes = 40, Count = 48,
                   Size = 56;
constexpr unsigned CooperativeAttribute = 2;
} // namespace config

// hipGraphAddKernelNode(node, graph, dependencies, count, parameters), and a hipKernelNodeParams.
namespace node {
constexpr unsigned Operand = 4;
constexpr unsigned Block = 0, Handle = 24, Grid = 32, Arguments = 48, SharedBytes = 56, Size = 64;
} // namespace node

FunctionType *typeOf(const EntryPoint &Entry, LLVMContext &Context) {
  IRBuilder<> B(Context);
  SmallVector<Type *> Parameters;
  for (char Code : Entry.Parameters)
    Parameters.push_back(Code == 'p' ? cast<Type>(B.getPtrTy()) : B.getIntNTy(8 * (Code - '0')));
  return FunctionType::get(B.getInt32Ty(), Parameters, /*isVarArg=*/false);
}

LaunchKind kindOf(const CallBase &Call) {
  return find_if(EntryPoints,
                 [&](const EntryPoint &Entry) {
                   return Entry.Name == Call.getCalledFunction()->getName();
                 })
      ->Kind;
}

Value *roomForStructure(CallBase &Call) {
  BasicBlock &Entry = Call.getFunction()->getEntryBlock();
  IRBuilder<> B(&Entry, Entry.begin());
  return B.CreateAlloca(ArrayType::get(B.getInt64Ty(), node::Size / 8));
}

} // namespace

std::array<Value *, 3> unpackSizes(IRBuilderBase &B, Value *XY, Value *Z) {
  return {B.CreateTrunc(XY, B.getInt32Ty()), B.CreateTrunc(B.CreateLShr(XY, 32), B.getInt32Ty()),
          Z};
}

Value *packSizes(IRBuilderBase &B, const std::array<Value *, 3> &Sizes) {
  Value *High = B.CreateShl(B.CreateZExt(Sizes[1], B.getInt64Ty()), 32);
  return B.CreateOr(High, B.CreateZExt(Sizes[0], B.getInt64Ty()));
}

FunctionType *plainLaunchType(LLVMContext &Context) { return typeOf(EntryPoints.front(), Context); }

SmallVector<CallBase *> launchCalls(Module &M) {
  SmallVector<CallBase *> Calls;
  for (const EntryPoint &Entry : EntryPoints)
    for (CallBase *Call : callsOf(M.getFunction(Entry.Name)))
      if (Call->getFunctionType()->params() == typeOf(Entry, M.getContext())->params())
        Calls.push_back(Call);
  return Calls;
}

Use *handleOperand(CallBase &Launch) {
  const LaunchKind Kind = kindOf(Launch);
  return Kind == LaunchKind::Node
             ? nullptr
             : &Launch.getArgOperandUse(Kind == LaunchKind::Unknown ? config::HandleOperand
                                                                    : unsigned{Handle});
}

bool usesPerThreadStream(const CallBase &Launch) {
  return Launch.getCalledFunction()->getName().ends_with("_spt");
}

bool mayBeCooperative(const CallBase &Launch) {
  return is_contained({LaunchKind::Cooperative, LaunchKind::Unknown}, kindOf(Launch));
}

LaunchCall::LaunchCall(CallBase &Call, bool IsExecuted) : Call(Call) {
  IRBuilder<> B(&Call);
  auto Named = [&](LaunchKind K) { return B.getInt8(static_cast<uint8_t>(K)); };
  const LaunchKind Own = kindOf(Call);
  Kind = Named(Own);
  if (Own == LaunchKind::Ordinary || Own == LaunchKind::Cooperative) {
    Operands.assign(Call.arg_begin(), Call.arg_begin() + Stream + 1);
    Operands[SharedBytes] = B.CreateZExt(Operands[SharedBytes], B.getInt64Ty());
    return;
  }
  Structure = Call.getArgOperand(Own == LaunchKind::Node ? node::Operand : config::Operand);
  if (IsExecuted) {
    auto *Zeros = ArrayType::get(B.getInt64Ty(), node::Size / 8);
    Structure = B.CreateSelect(B.CreateIsNull(Structure),
                               new GlobalVariable(*Call.getModule(), Zeros, /*isConstant=*/true,
                                                  GlobalValue::PrivateLinkage,
                                                  Constant::getNullValue(Zeros)),
                               Structure);
  }
  auto Field = [&](Type *T, unsigned Offset) {
    return B.CreateAlignedLoad(T, B.CreatePtrAdd(Structure, B.getInt64(Offset)), Align(4));
  };
  auto AddSizes = [&](unsigned Grid, unsigned Block) {
    for (unsigned Offset : {Grid, Block})
      append_values(Operands, Field(B.getInt64Ty(), Offset), Field(B.getInt32Ty(), Offset + 8));
  };
  if (Own == LaunchKind::Node) {
    Operands = {Field(B.getPtrTy(), node::Handle)};
    AddSizes(node::Grid, node::Block);
    Operands.append({Field(B.getPtrTy(), node::Arguments),
                     B.CreateZExt(Field(B.getInt32Ty(), node::SharedBytes), B.getInt64Ty()),
                     ConstantPointerNull::get(B.getPtrTy())});
    return;
  }
  Operands = {Call.getArgOperand(config::HandleOperand)};
  AddSizes(config::Grid, config::Block);
  Operands.append({Call.getArgOperand(config::ArgumentsOperand),
                   Field(B.getInt64Ty(), config::SharedBytes),
                   Field(B.getPtrTy(), config::Stream)});
  Value *Count = Field(B.getInt32Ty(), config::Count);
  Value *List = Field(B.getPtrTy(), config::Attributes);
  Value *HasOne = B.CreateLogicalAnd(B.CreateICmpEQ(Count, B.getInt32(1)), B.CreateIsNotNull(List));
  Value *FirstId = B.CreateLoad(B.getInt32Ty(), B.CreateSelect(HasOne, List, Structure));
  Value *IsCooperative =
      B.CreateLogicalAnd(HasOne, B.CreateICmpEQ(FirstId, B.getInt32(config::CooperativeAttribute)));
  Kind = B.CreateSelect(B.CreateIsNull(Count), Named(LaunchKind::Ordinary),
                        B.CreateSelect(IsCooperative, Named(LaunchKind::Cooperative), Kind));
}

void LaunchCall::redirect(Value *NewHandle, Value *NewArguments) {
  if (Use *Own = handleOperand(Call)) {
    Own->set(NewHandle);
    Call.setArgOperand(Structure ? config::ArgumentsOperand : unsigned{Arguments}, NewArguments);
    return;
  }
  IRBuilder<> B(&Call);
  Value *Copy = roomForStructure(Call);
  B.CreateMemCpy(Copy, Align(8), Structure, Align(8), node::Size);
  B.CreateStore(NewHandle, B.CreatePtrAdd(Copy, B.getInt64(node::Handle)));
  B.CreateStore(NewArguments, B.CreatePtrAdd(Copy, B.getInt64(node::Arguments)));
  Call.setArgOperand(node::Operand, B.CreateSelect(B.CreateICmpEQ(NewHandle, Operands[Handle]),
                                                   Call.getArgOperand(node::Operand), Copy));
}

void LaunchCall::resize(Value *NewGridXY, Value *NewBlockXY, Value *NewBlockZ) {
  if (!Structure) {
    Call.setArgOperand(GridXY, NewGridXY);
    Call.setArgOperand(BlockXY, NewBlockXY);
    Call.setArgOperand(BlockZ, NewBlockZ);
  }
  if (kindOf(Call) != LaunchKind::Unknown)
    return;
  IRBuilder<> B(&Call);
  Value *Copy = roomForStructure(Call);
  B.CreateMemCpy(Copy, Align(8), Structure, Align(8), config::Size);
  for (auto [Offset, Size] : {std::pair(config::Grid, NewGridXY),
                              {config::Block, NewBlockXY},
                              {config::Block + 8, NewBlockZ}})
    B.CreateAlignedStore(Size, B.CreatePtrAdd(Copy, B.getInt64(Offset)), Align(4));
  Value *Given = Call.getArgOperand(config::Operand);
  Call.setArgOperand(config::Operand, B.CreateSelect(B.CreateIsNull(Given), Given, Copy));
}

} // namespace gridfold
