/// \file
/// Device printf. The device library sends the format and then each argument, as a string or as
/// 64 bits, and marks the last.

#include "Machine.h"

#include "gridfold/Compat/LLVM.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace gridfold {
namespace {

struct Piece {
  uint64_t Number = 0;
  std::string Text;
};
struct Message {
  bool ToErrors;
  std::vector<Piece> Pieces;
};
/// A work-item sends a message without waiting for any other, so only one is ever open.
Message &openMessage() {
  static auto *const Only = new Message;
  return *Only;
}

void printMessage(ArrayRef<Piece> Pieces, raw_ostream &OS) {
  StringRef Format = compat::takeFront(Pieces).Text;
  auto Next = [&] { return Pieces.empty() ? Piece() : compat::takeFront(Pieces); };
  while (true) {
    const size_t Percent = Format.find('%');
    OS << Format.take_front(Percent);
    const size_t End = Format.find_first_of("%csdiouxXpfFeEgGaA", Percent + 1);
    if (Percent == StringRef::npos || End == StringRef::npos)
      return;
    const char Kind = Format[End];
    const StringRef Options = Format.slice(Percent + 1, End);
    Format = Format.substr(End + 1);
    std::string Spec = "%";
    for (char C : Options)
      if (C == '*')
        Spec += std::to_string(static_cast<int>(Next().Number));
      else if (StringRef("-+ #.0123456789h").contains(C))
        Spec += C;
    const bool IsWide = Options.find_first_of("lzjt") != StringRef::npos;
    const Piece Value = Kind == '%' ? Piece() : Next();
    if (Kind == '%')
      OS << '%';
    else if (Kind == 's')
      OS << format((Spec + Kind).c_str(), Value.Text.c_str());
    else if (Kind == 'p')
      OS << format_hex(Value.Number, 0);
    else if (StringRef("fFeEgGaA").contains(Kind))
      OS << format((Spec + Kind).c_str(), bit_cast<double>(Value.Number));
    else if (IsWide && Kind != 'c')
      OS << format((Spec + "l" + Kind).c_str(), Value.Number);
    else
      OS << format((Spec + Kind).c_str(), static_cast<uint32_t>(Value.Number));
  }
}

uint64_t append(std::optional<Piece> P, bool IsLast) {
  Message &Open = openMessage();
  if (P)
    Open.Pieces.push_back(std::move(*P));
  if (IsLast && !Open.Pieces.empty()) {
    RunResult &Result = *Machine::get().Result;
    raw_string_ostream OS(Open.ToErrors ? Result.Errors : Result.Output);
    printMessage(Open.Pieces, OS);
  }
  return 0;
}

/// Calls a function of ours that promises to need no input.
Value *callOut(IRBuilder<> &B, StringRef Name, SmallVector<Value *> Operands) {
  SmallVector<Type *> Types;
  for (Value *&Operand : Operands) {
    if (Operand->getType()->isIntegerTy())
      Operand = B.CreateZExt(Operand, B.getInt64Ty());
    Types.push_back(Operand->getType());
  }
  FunctionCallee Callee = B.GetInsertBlock()->getModule()->getOrInsertFunction(
      Name, FunctionType::get(B.getInt64Ty(), Types, false));
  for (Input I : allInputs())
    cast<Function>(Callee.getCallee())->addFnAttr((UnusedPrefix + inputName(I)).str());
  return B.CreateCall(Callee, Operands);
}

void readHostcallSlot(IRBuilder<> &B, const Module &M) {
  const AbiLayout Layout(codeObjectVersion(M));
  int64_t Offset = 0;
  while (!Layout.inputsOfHiddenBytes(Offset, Offset + 1).contains(Input::HostcallPtr))
    ++Offset;
  Value *Hidden = B.CreateIntrinsic(B.getPtrTy(AMDGPUAS::CONSTANT_ADDRESS),
                                    Intrinsic::amdgcn_implicitarg_ptr, {});
  B.CreateLoad(B.getInt64Ty(), B.CreatePtrAdd(Hidden, B.getInt64(Offset)), /*isVolatile=*/true);
}

} // namespace

uint64_t printBegin(uint64_t ToErrors) {
  openMessage() = {ToErrors != 0, {}};
  return 0;
}

uint64_t printNumber(uint64_t, uint64_t Number, uint64_t IsPresent, uint64_t IsLast) {
  return append(IsPresent != 0 ? std::optional(Piece{Number, ""}) : std::nullopt, IsLast != 0);
}

uint64_t printString(uint64_t, const char *Text, uint64_t IsLast) {
  return append(Piece{0, Text ? Text : "(null)"}, IsLast != 0);
}

void divertPrintf(Module &M) {
  for (Function &F : M) {
    const StringRef Name = F.getName();
    const bool IsBegin = Name.ends_with("_begin");
    if (F.isDeclaration() || !Name.starts_with("__ockl_") || !Name.contains("printf_") ||
        !(IsBegin || Name.ends_with("_append_args") || Name.ends_with("_append_string_n")))
      continue;
    F.dropAllReferences();
    IRBuilder<> B(BasicBlock::Create(M.getContext(), "", &F));
    readHostcallSlot(B, M);
    if (IsBegin) {
      B.CreateRet(callOut(B, PrintBeginName, {B.getInt1(Name.contains("stderr"))}));
      continue;
    }
    Value *Message = F.getArg(0);
    Value *IsLast = F.getArg(F.arg_size() - 1);
    if (Name.ends_with("_append_string_n")) {
      B.CreateRet(callOut(B, PrintStringName, {Message, F.getArg(1), IsLast}));
      continue;
    }
    // The message, a count, seven numbers, and the mark.
    for (unsigned I = 2; I + 1 < F.arg_size(); ++I)
      Message = callOut(B, PrintNumberName,
                        {Message, F.getArg(I), B.CreateICmpUGT(F.getArg(1), B.getInt32(I - 2)),
                         I + 2 == F.arg_size() ? IsLast : B.getInt32(0)});
    B.CreateRet(Message);
  }
}

} // namespace gridfold
