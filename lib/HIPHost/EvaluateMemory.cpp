/// \file
/// The part of Evaluator that follows values through memory. It may be wrong where the program
/// writes by ways that it does not see, which costs a variant that no launch takes.

#include "Evaluator.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace gridfold {
namespace {

Value *baseOf(Value *Pointer, int64_t &Offset, const DataLayout &DL) {
  APInt Delta(DL.getIndexTypeSizeInBits(Pointer->getType()), 0);
  Value *Base = Pointer->stripAndAccumulateConstantOffsets(DL, Delta, /*AllowNonInbounds=*/true);
  Offset += Delta.getSExtValue();
  return Base;
}

/// The instructions that may write to the given bytes of \p Object, except through a copy of its
/// address that was itself stored.
SmallVector<Instruction *> writersOf(Value &Object, int64_t Offset, unsigned Bytes,
                                     const DataLayout &DL) {
  SmallVector<Instruction *> Writers;
  SmallVector<Value *> Addresses{&Object};
  while (!Addresses.empty()) {
    for (Use &U : Addresses.pop_back_val()->uses()) {
      auto *I = dyn_cast<Instruction>(U.getUser());
      auto *Call = dyn_cast_or_null<CallBase>(I);
      auto *Store = dyn_cast_or_null<StoreInst>(I);
      if (isa<GEPOperator>(U.getUser())) {
        Addresses.push_back(U.getUser());
      } else if (Store && U.getOperandNo() == StoreInst::getPointerOperandIndex()) {
        int64_t Start = 0;
        const auto Size = static_cast<int64_t>(DL.getTypeStoreSize(getLoadStoreType(Store)));
        if (baseOf(U.get(), Start, DL) != &Object ||
            (Start < Offset + std::max(Bytes, 1U) && Offset < Start + Size))
          Writers.push_back(Store);
      } else if (Call && !Call->isLifetimeStartOrEnd() && Call->isArgOperand(&U) &&
                 !Call->onlyReadsMemory(U.getOperandNo())) {
        Writers.push_back(Call);
      }
    }
  }
  return Writers;
}

Constant *constantAt(Constant *Contents, int64_t Offset, unsigned Bytes, const DataLayout &DL) {
  if (Bytes == 0)
    return Offset == 0 ? Contents : nullptr;
  return ConstantFoldLoadFromConst(Contents, IntegerType::get(Contents->getContext(), Bytes * 8),
                                   APInt(64, Offset, /*isSigned=*/true), DL);
}

/// Where the given bytes of \p Object lie in what \p Copy copies, if it writes them all.
std::optional<int64_t> offsetIn(MemCpyInst &Copy, Value &Object, int64_t Offset, unsigned Bytes) {
  int64_t Start = 0;
  const auto *Length = dyn_cast<ConstantInt>(Copy.getLength());
  if (baseOf(Copy.getRawDest(), Start, Copy.getDataLayout()) != &Object || !Length ||
      Offset < Start || Offset + Bytes > Start + Length->getSExtValue())
    return std::nullopt;
  return Offset - Start;
}

/// What \p Writer puts in the given bytes of \p Object, or null.
Value *writtenBy(Instruction &Writer, Value &Object, int64_t Offset, unsigned Bytes) {
  const DataLayout &DL = Writer.getDataLayout();
  int64_t Start = 0;
  if (auto *Copy = dyn_cast<MemCpyInst>(&Writer)) {
    auto *Source = dyn_cast<GlobalVariable>(baseOf(Copy->getRawSource(), Start, DL));
    const std::optional<int64_t> Within = offsetIn(*Copy, Object, Offset, Bytes);
    if (!Within || !Source || !Source->isConstant() || !Source->hasDefinitiveInitializer())
      return nullptr;
    return constantAt(Source->getInitializer(), Start + *Within, Bytes, DL);
  }
  auto *Store = dyn_cast<StoreInst>(&Writer);
  if (!Store || baseOf(Store->getPointerOperand(), Start, DL) != &Object)
    return nullptr;
  Value *Stored = Store->getValueOperand();
  const auto Size = static_cast<int64_t>(DL.getTypeStoreSize(Stored->getType()));
  if (Start == Offset && (Bytes == 0 || Size == Bytes))
    return Stored;
  return isa<Constant>(Stored) && Start <= Offset && Offset + Bytes <= Start + Size
             ? constantAt(cast<Constant>(Stored), Offset - Start, Bytes, DL)
             : nullptr;
}

/// Whether \p Writer asks the device for its `warpSize`, and puts it at \p Offset in \p Object.
bool writesWaveSize(Instruction &Writer, Value &Object, int64_t Offset) {
  // Places in the two versions of hipDeviceProp_t, and hipDeviceAttributeWarpSize.
  constexpr int64_t InHip5 = 276, InHip6 = 308, Attribute = 87;
  auto *Call = dyn_cast<CallBase>(&Writer);
  int64_t Start = 0;
  if (!Call || Call->arg_size() < 2 ||
      baseOf(Call->getArgOperand(0), Start, Writer.getDataLayout()) != &Object)
    return false;
  const auto *Asked = dyn_cast<ConstantInt>(Call->getArgOperand(1));
  return StringSwitch<bool>(Call->getCalledOperand()->getName())
      .Case("hipGetDeviceProperties", Offset == Start + InHip5)
      .Case("hipGetDevicePropertiesR0600", Offset == Start + InHip6)
      .Case("hipDeviceGetAttribute", Offset == Start && Asked && Asked->equalsInt(Attribute))
      .Default(false);
}

Evaluation asType(Evaluation Result, Type *T, const DataLayout &DL) {
  if (Result.Known)
    Result.Known = ConstantFoldLoadFromConst(Result.Known, T, DL);
  return Result;
}

} // namespace

ValueAt Evaluator::lastStore(AllocaInst &Slot, int64_t Offset, unsigned Bytes, Instruction &At) {
  const DominatorTree &Dominators = dominatorsOf(*At.getFunction());
  const SmallVector<Instruction *> Writers = writersOf(Slot, Offset, Bytes, At.getDataLayout());
  Instruction *Last = nullptr;
  for (Instruction *Writer : Writers)
    if (Writer != &At && Dominators.dominates(Writer, &At) &&
        (!Last || Dominators.dominates(Last, Writer)))
      Last = Writer;
  if (!Last)
    return {};
  // Another writer may come between the two, unless it follows the read and no loop leads back
  // to the read without passing the store.
  const LoopInfo &Loops = factsOf(*At.getFunction()).Loops;
  const Loop *Around = Loops.getLoopFor(At.getParent());
  for (Instruction *Writer : Writers)
    if (Writer != &At && Writer != Last && Dominators.dominates(Last, Writer) &&
        (!Dominators.dominates(&At, Writer) ||
         (Around && !Around->contains(Last) && Around->getOutermostLoop()->contains(Writer))))
      return {};
  if (WaveSize != 0 && writesWaveSize(*Last, Slot, Offset))
    return {ConstantInt::get(Type::getInt32Ty(At.getContext()), WaveSize), Last};
  return {writtenBy(*Last, Slot, Offset, Bytes), Last};
}

ValueAt Evaluator::contentsOf(ValueAt Pointer, int64_t Offset, unsigned Bytes, const Case &C) {
  for (unsigned Frame = 0; Pointer.V && Pointer.V->getType()->isPointerTy() && Frame < MaxFrames;
       ++Frame) {
    const DataLayout &DL = Pointer.At->getDataLayout();
    Value *Base = baseOf(Pointer.V, Offset, DL);
    if (auto *Slot = dyn_cast<AllocaInst>(Base)) {
      const ValueAt Last = lastStore(*Slot, Offset, Bytes, *Pointer.At);
      auto *Copy = Last.V ? nullptr : dyn_cast_or_null<MemCpyInst>(Last.At);
      const std::optional<int64_t> Within =
          Copy ? offsetIn(*Copy, *Slot, Offset, std::max(Bytes, 1U)) : std::nullopt;
      if (!Within)
        return Last;
      Pointer = {Copy->getRawSource(), Copy};
      Offset = *Within;
      continue;
    }
    if (auto *Load = dyn_cast<LoadInst>(Base); Load && Depth < MaxFrames) {
      const SaveAndRestore Deeper(Depth, Depth + 1);
      Pointer = contentsOf({Load->getPointerOperand(), Load}, 0, DL.getPointerSize(), C);
      continue;
    }
    if (auto *G = dyn_cast<GlobalVariable>(Base);
        G && G->isConstant() && G->hasDefinitiveInitializer())
      return {constantAt(G->getInitializer(), Offset, Bytes, DL), Pointer.At};
    auto *Parameter = dyn_cast<Argument>(Base);
    CallBase *Call = Parameter ? callerOf(*Parameter->getParent(), C) : nullptr;
    if (!Call || any_of(writersOf(*Base, Offset, Bytes, DL), IsaPred<StoreInst>))
      break;
    Pointer = {Call->getArgOperand(Parameter->getArgNo()), Call};
  }
  return {};
}

Evaluation Evaluator::loadGlobal(GlobalVariable &G, int64_t Offset, Type *T, const Case &C) {
  const DataLayout &DL = G.getDataLayout();
  const unsigned Bytes = DL.getTypeStoreSize(T);
  SmallVector<Value *> Values;
  for (Instruction *Writer : writersOf(G, Offset, Bytes, DL))
    Values.push_back(writtenBy(*Writer, G, Offset, Bytes));
  // A variable that starts as zero is there to be set, here or in another file.
  Constant *Initial =
      G.hasInitializer() ? constantAt(G.getInitializer(), Offset, Bytes, DL) : nullptr;
  if (!Initial || !Initial->isNullValue())
    Values.push_back(Initial);
  if (Values.empty() || Values.size() > MaxAlternatives)
    return {};
  const auto *Choice = C.find(&G);
  if (Choice == C.end())
    return {nullptr, &G, static_cast<unsigned>(Values.size())};
  return Choice->second < Values.size() ? asType(evaluate(Values[Choice->second], C), T, DL)
                                        : Evaluation{};
}

Evaluation Evaluator::load(LoadInst &Load, int64_t Offset, Type *T, const Case &C) {
  const DataLayout &DL = Load.getDataLayout();
  if (!Load.isSimple() || !(T->isIntOrPtrTy() || T->isFloatingPointTy()))
    return {};
  const Evaluation Address = evaluate(Load.getPointerOperand(), C);
  if (Address.Choice)
    return Address;
  if (!Address.Known) {
    const ValueAt Stored =
        contentsOf({Load.getPointerOperand(), &Load}, Offset, DL.getTypeStoreSize(T), C);
    return asType(evaluate(Stored.V, C), T, DL);
  }
  auto *G = dyn_cast<GlobalVariable>(baseOf(Address.Known, Offset, DL));
  if (!G)
    return {};
  if (!G->isConstant())
    return loadGlobal(*G, Offset, T, C);
  return {ConstantFoldLoadFromConstPtr(G, T, APInt(64, Offset, /*isSigned=*/true), DL)};
}

} // namespace gridfold
