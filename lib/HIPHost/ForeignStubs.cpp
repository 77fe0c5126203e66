/// \file
/// Launches of kernels that another file defines.
#include "Expose.h"

#include "gridfold/HIPHost/HipRuntime.h"

#include "gridfold/Launch/KernelNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gridfold {

namespace {

constexpr StringLiteral StubPrefix = "__device_stub__";

/// In a mangled name the prefix counts toward the length that comes before it.
std::string kernelOfStub(StringRef Stub, const Module &M) {
  const auto [Head, Tail] = Stub.split(StubPrefix);
  if (Head.empty())
    return Tail.str();
  // A scope's name may end in digits too. The right reading is that of the handle.
  for (size_t Digits = 1, Length = 0;
       Digits < Head.size() && !Head.take_back(Digits).getAsInteger(10, Length); ++Digits) {
    std::string Name = (Head.drop_back(Digits) + Twine(Length - StubPrefix.size()) + Tail).str();
    if (M.getGlobalVariable(Name))
      return Name;
  }
  return "";
}

/// The host's ABI may split a structure, and the arguments after it then have other positions.
bool keepsPositions(const Function &Stub) {
  const std::string Signature = displayName(Stub.getName());
  size_t Parameters = 1;
  int Depth = 0;
  for (char C : reverse(Signature)) {
    Depth += StringRef(")>").contains(C) ? 1 : StringRef("(<").contains(C) ? -1 : 0;
    Parameters += C == ',' && Depth == 1 ? 1 : 0;
    if (Depth == 0)
      break;
  }
  return Parameters == Stub.arg_size() || !Stub.getName().starts_with("_Z");
}

} // namespace

SmallVector<Function *> defineForeignStubs(Module &M) {
  SmallVector<Function *> Stubs;
  IRBuilder<> B(M.getContext());
  PointerType *Pointer = B.getPtrTy();
  FunctionType *Signature = plainLaunchType(M.getContext());
  for (Function &Stub : M) {
    GlobalVariable *Handle = Stub.isDeclaration() && Stub.getName().contains(StubPrefix)
                                 ? M.getGlobalVariable(kernelOfStub(Stub.getName(), M))
                                 : nullptr;
    if (!Handle)
      continue;
    Stub.setSubprogram(nullptr);
    B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", &Stub));
    SmallVector<Value *> Operands;
    for (Type *T : Signature->params())
      Operands.push_back(Constant::getNullValue(T));
    Operands[LaunchOperand::Handle] = Handle;
    Operands[Arguments] = B.CreateAlloca(ArrayType::get(Pointer, Stub.arg_size() + 1));
    for (Argument &A :
         make_range(Stub.arg_begin(), keepsPositions(Stub) ? Stub.arg_end() : Stub.arg_begin())) {
      Value *Slot = IRBuilder<>(&Stub.front(), Stub.front().begin()).CreateAlloca(A.getType());
      B.CreateStore(&A, Slot);
      B.CreateStore(Slot, B.CreateConstGEP1_64(Pointer, Operands[Arguments], A.getArgNo()));
    }
    B.CreateCall(M.getOrInsertFunction(PlainLaunch, Signature), Operands);
    B.CreateRetVoid();
    Stubs.push_back(&Stub);
  }
  return Stubs;
}

} // namespace gridfold
