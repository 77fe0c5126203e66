#include "gridfold/HIPHost/HipRuntime.h"

#include "gridfold/Support/Error.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace gridfold {
namespace {

// __hipRegisterFunction(module, handle, name, name, ...)
constexpr unsigned CallHandle = 1;
constexpr unsigned CallName = 2;

/// An offload entry has the address, the name and the size, in that order. From LLVM 20 on, numbers
/// come before them.
unsigned handleField(const ConstantStruct &Entry) {
  const ArrayRef<Type *> Fields = Entry.getType()->elements();
  return find_if(Fields, std::mem_fn(&Type::isPointerTy)) - Fields.begin();
}

} // namespace

SmallVector<CallBase *> callsOf(Function *F) {
  SmallVector<CallBase *> Calls;
  if (!F)
    return Calls;
  for (Use &U : F->uses())
    if (auto *Call = dyn_cast<CallBase>(U.getUser());
        Call && Call->isCallee(&U) && Call->getCalledFunction())
      Calls.push_back(Call);
  // The newest use comes first.
  std::ranges::reverse(Calls);
  return Calls;
}

// Clang uses a binary only as the initialiser of one array, and then only the address of that.
Error embedBinary(Module &M, StringRef Binary) {
  // It embeds nothing in a source that has no kernel and no device variable.
  if (!M.getFunction("__hipRegisterFatBinary"))
    return Error::success();
  auto IsEmptyBinary = [&](const GlobalVariable &G) {
    return G.getSection() == ".hip_fatbin" && G.hasPrivateLinkage() &&
           M.getDataLayout().getTypeAllocSize(G.getValueType()).isZero();
  };
  const auto Empty = find_if(M.globals(), IsEmptyBinary);
  if (Empty == M.global_end())
    return fileError(M.getSourceFileName(), "its host code has no place for the device code");
  Constant *Bytes = ConstantDataArray::getString(M.getContext(), Binary, /*AddNull=*/false);
  auto *Full = new GlobalVariable(M, Bytes->getType(), /*isConstant=*/true, Empty->getLinkage(),
                                  Bytes, "", &*Empty);
  Full->copyAttributesFrom(&*Empty);
  Full->copyMetadata(&*Empty, 0);
  Full->takeName(&*Empty);
  Empty->replaceAllUsesWith(Full);
  Empty->eraseFromParent();
  return Error::success();
}

Registrations registeredKernels(Module &M) {
  Registrations Kernels;
  auto Add = [&](Value *Handle, const Value *Name, User *Where) {
    StringRef Text;
    if (isa<GlobalVariable>(Handle) && getConstantStringInfo(Name, Text))
      Kernels.insert({cast<GlobalVariable>(Handle), {Text, Where}});
  };
  for (CallBase *Call : callsOf(M.getFunction("__hipRegisterFunction")))
    if (isa<CallInst>(Call) && Call->arg_size() > CallName + 1)
      Add(Call->getArgOperand(CallHandle), Call->getArgOperand(CallName), Call);
  for (GlobalVariable &G : M.globals()) {
    if (!is_contained(EntrySections, G.getSection()) || !G.hasInitializer())
      continue;
    auto *Entry = dyn_cast<ConstantStruct>(G.getInitializer());
    const unsigned At = Entry ? handleField(*Entry) : 0;
    // The entry of a variable has a size.
    if (Entry && At + 2 < Entry->getNumOperands() && Entry->getOperand(At + 2)->isNullValue())
      Add(Entry->getOperand(At), Entry->getOperand(At + 1), &G);
  }
  return Kernels;
}

void registerLike(const Registration &Like, GlobalVariable &Handle, StringRef DeviceName) {
  Module &M = *Handle.getParent();
  GlobalVariable *Name = IRBuilder<>(M.getContext()).CreateGlobalString(DeviceName, "", 0, &M);
  if (auto *Call = dyn_cast<CallInst>(Like.Where)) {
    auto *Copy = cast<CallInst>(Call->clone());
    Copy->setArgOperand(CallHandle, &Handle);
    Copy->setArgOperand(CallName, Name);
    Copy->setArgOperand(CallName + 1, Name);
    Copy->insertAfter(Call);
    return;
  }
  auto &Entry = *cast<GlobalVariable>(Like.Where);
  auto &Old = *cast<ConstantStruct>(Entry.getInitializer());
  SmallVector<Constant *> Fields;
  for (Value *Field : Old.operand_values())
    Fields.push_back(cast<Constant>(Field));
  const unsigned At = handleField(Old);
  Name->setSection(cast<GlobalVariable>(Fields[At + 1]->stripPointerCasts())->getSection());
  Fields[At] = &Handle;
  Fields[At + 1] = Name;
  auto *Copy = new GlobalVariable(M, Old.getType(), /*isConstant=*/true, Entry.getLinkage(),
                                  ConstantStruct::get(Old.getType(), Fields),
                                  ".offloading.entry." + DeviceName);
  Copy->copyAttributesFrom(&Entry);
}

} // namespace gridfold
