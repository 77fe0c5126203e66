#include "gridfold/Launch/GuardKind.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace gridfold {

TestBuilder::TestBuilder(Module &M, Type *Result, ArrayRef<Type *> Parameters, const Twine &Name)
    : IRBuilder<>(M.getContext()),
      F(Function::createWithDefaultAttr(FunctionType::get(Result, Parameters, false),
                                        GlobalValue::InternalLinkage, 0, Name, &M)) {
  SetInsertPoint(newBlock());
}

BasicBlock *TestBuilder::returning(Value *Result) {
  BasicBlock *Block = newBlock();
  ReturnInst::Create(getContext(), Result, Block);
  return Block;
}

void TestBuilder::require(Value *Condition) {
  assert(Otherwise && "a test needs somewhere to go when it fails");
  BasicBlock *Next = newBlock();
  CreateCondBr(Condition, Next, Otherwise);
  SetInsertPoint(Next);
}

void TestBuilder::requireWithin(Value *V, uint64_t Min, uint64_t Max) {
  Type *T = V->getType();
  assert(Min <= Max && isUIntN(T->getIntegerBitWidth(), Max) && "the range must fit the value");
  if (Min != 0 || Max != maxUIntN(T->getIntegerBitWidth()))
    require(CreateICmpULE(CreateSub(V, ConstantInt::get(T, Min)), ConstantInt::get(T, Max - Min)));
}

} // namespace gridfold
