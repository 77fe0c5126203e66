#include "gridfold/HIPHost/HipRuntime.h"

#include "gridfold/Support/Error.h"

#include "llvm/ADT/SmallVectorExtras.h"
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

/// The operands of a registration that say which kernel it is.
constexpr std::array KernelOperands{CallHandle, CallName, CallName + 1};

/// Whether \p I is a call that differs from \p First only in constants that name the kernel.
bool registersLike(const Instruction &I, const CallBase &First) {
  return isa<CallInst>(I) && I.use_empty() && I.isSameOperationAs(&First) &&
         all_of(I.operands(), [&](const Use &Operand) {
           return is_contained(KernelOperands, Operand.getOperandNo())
                      ? isa<Constant>(Operand)
                      : Operand == First.getOperand(Operand.getOperandNo());
         });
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

void rollRegistrations(Module &M) {
  SmallVector<SmallVector<CallBase *, 0>> Runs;
  for (CallBase *Call : callsOf(M.getFunction("__hipRegisterFunction"))) {
    if (Call->arg_size() <= KernelOperands.back() || !registersLike(*Call, *Call) ||
        (Call->getPrevNode() && registersLike(*Call->getPrevNode(), *Call)))
      continue;
    Runs.emplace_back();
    for (Instruction *Next = Call; registersLike(*Next, *Call); Next = Next->getNextNode())
      Runs.back().push_back(cast<CallBase>(Next));
  }
  for (const ArrayRef<CallBase *> Run : Runs) {
    SmallVector<Constant *> Rows;
    for (const CallBase *Call : Run)
      Rows.push_back(ConstantStruct::getAnon(map_to_vector(KernelOperands, [&](unsigned Index) {
        return cast<Constant>(Call->getArgOperand(Index));
      })));
    BasicBlock *Before = Run.front()->getParent();
    BasicBlock *After = Before->splitBasicBlock(Run.back()->getNextNode());
    Before->getTerminator()->eraseFromParent();
    IRBuilder<> B(Before);
    forEachRow(B, Rows, [&](RowReader Read) {
      Instruction *Call = Run.front()->clone();
      for (const auto &[Field, Index] : enumerate(KernelOperands))
        Call->setOperand(Index, Read(Field));
      B.Insert(Call);
    });
    B.CreateBr(After);
    for (CallBase *Call : Run)
      Call->eraseFromParent();
  }
}

void forEachRow(IRBuilderBase &B, ArrayRef<Constant *> Rows,
                function_ref<void(RowReader)> EmitBody) {
  BasicBlock *Entry = B.GetInsertBlock();
  auto *Row = cast<StructType>(Rows.front()->getType());
  Constant *All = ConstantArray::get(ArrayType::get(Row, Rows.size()), Rows);
  auto *Table = new GlobalVariable(*Entry->getModule(), All->getType(), /*isConstant=*/true,
                                   GlobalValue::PrivateLinkage, All, "gridfold.table");
  BasicBlock *Loop = BasicBlock::Create(B.getContext(), "", Entry->getParent());
  B.CreateBr(Loop);
  B.SetInsertPoint(Loop);
  PHINode *Index = B.CreatePHI(B.getInt64Ty(), 2);
  EmitBody([&](unsigned Field) {
    return B.CreateLoad(Row->getElementType(Field),
                        B.CreateGEP(Row, Table, {Index, B.getInt32(Field)}));
  });
  Value *Next = B.CreateAdd(Index, B.getInt64(1));
  Index->addIncoming(B.getInt64(0), Entry);
  Index->addIncoming(Next, B.GetInsertBlock());
  BasicBlock *Done = BasicBlock::Create(B.getContext(), "", Entry->getParent());
  B.CreateCondBr(B.CreateICmpEQ(Next, B.getInt64(Rows.size())), Done, Loop);
  B.SetInsertPoint(Done);
}

} // namespace gridfold
