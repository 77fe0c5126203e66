#include "gridfold/Emulator/Origins.h"

#include "Lowering.h"
#include "gridfold/Emulator/DeviceMemory.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InlineAsm.h"

#include <cmath>

using namespace llvm;

namespace gridfold {
namespace {

constexpr uint8_t Loose = Origins::LooseFloat | Origins::LooseDouble;

/// Which sign an operation gives a NaN is not specified.
bool areClose(double A, double B, double Tolerance) {
  if (std::isnan(A))
    return bit_cast<uint64_t>(std::abs(A)) == bit_cast<uint64_t>(std::abs(B));
  return std::isfinite(A - B) && std::abs(A - B) <= Tolerance * std::max(std::abs(A), std::abs(B));
}

bool areEquivalent(uint8_t Origin, unsigned Size, uint64_t A, uint64_t B) {
  // Each build lays out its own LDS and stack, and neither outlives the launch.
  // In machine code, each also has its own copy of the constants that have no name.
  const IrEngine &M = IrEngine::get();
  if ((Origin & Loose) == 0)
    return (Origin & Origins::Address) != 0 &&
           ((M.Lds.contains(A) && M.Lds.contains(B)) ||
            (M.Stacks.contains(A) && M.Stacks.contains(B)) ||
            (isInAperture(A) && Hi_32(A) == Hi_32(B)) ||
            (static_cast<Aperture>(Hi_32(A)) == Aperture::Image &&
             DeviceMemory::get().locate(bit_cast<void *>(B)).first != 0));
  const double Tolerance = (Origin & Origins::LooseFloat) != 0 ? FloatTolerance : DoubleTolerance;
  if ((Origin & Origins::Converted) != 0)
    return areClose(static_cast<double>(SignExtend64(A, Size * 8)),
                    static_cast<double>(SignExtend64(B, Size * 8)), Tolerance);
  if (Size == sizeof(double))
    return areClose(bit_cast<double>(A), bit_cast<double>(B), Tolerance);
  if (Size == sizeof(float))
    return areClose(bit_cast<float>(static_cast<uint32_t>(A)),
                    bit_cast<float>(static_cast<uint32_t>(B)), FloatTolerance);
  // A narrower number may be rounded to its neighbour.
  return AbsoluteDifference(A, B) == 1;
}

// Generated code calls these three.
uint64_t originOfBytes(uintptr_t From, uint64_t Size) {
  uint8_t Flags = 0;
  for (uint64_t I = 0; I < Size; ++I)
    Flags |= IrEngine::get().Traced->at(From + I);
  return Flags & Origins::AllFlags;
}

/// An \p ElementSize of 0 stands for integers that may hold the bits of floating-point numbers.
void storeOrigin(uintptr_t To, uint64_t Size, uint64_t Flags, uint64_t ElementSize) {
  if (ElementSize == 0)
    ElementSize = std::min<uint64_t>(Size, (Flags & Origins::LooseFloat) != 0 ? 4 : 8);
  const uint8_t Origin = Flags == 0 ? 0 : Flags | Log2_64(ElementSize) << Origins::SizeShift;
  for (uint64_t I = 0; I < Size; ++I)
    IrEngine::get().Traced->set(To + I, Origin);
}

void copyOrigins(uintptr_t To, uintptr_t From, uint64_t Size) {
  Origins &Traced = *IrEngine::get().Traced;
  for (uint64_t Step = 0; Step < Size; ++Step) {
    const uint64_t I = To < From ? Step : Size - 1 - Step;
    Traced.set(To + I, Traced.at(From + I));
  }
}

/// Gives each value a companion that holds its flags. Only data is followed: what a comparison
/// decides is exact.
class Tracer {
public:
  explicit Tracer(Function &F) : B(&*F.front().getFirstInsertionPt()) {
    SmallVector<Instruction *> Order;
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
      append_range(Order, make_pointer_range(*Block));
    for (Argument &A : F.args())
      if (!isKernel(F))
        Flags[&A] = B.CreateLoad(B.getInt64Ty(), passed(A.getArgNo()));
    for (Instruction *I : Order) {
      B.SetInsertPoint(I);
      Value *Own = trace(*I);
      Flags[I] = Own;
    }
    for (Instruction *I : Order)
      if (auto *Phi = dyn_cast<PHINode>(I))
        for (auto [V, From] : zip_equal(Phi->incoming_values(), Phi->blocks()))
          cast<PHINode>(Flags[Phi])->addIncoming(of(V), From);
  }

private:
  Value *passed(unsigned Index) {
    auto &Slots = IrEngine::get().PassedOrigins;
    return B.addressOf(&Slots[Index % Slots.size()]);
  }
  Value *of(Value *V) {
    Value *Own = V->getType()->isPointerTy() ? B.getInt64(Origins::Address) : Flags.lookup(V);
    return Own ? Own : B.getInt64(0);
  }
  Value *sizeOf(Type *T) {
    return B.getInt64(B.GetInsertBlock()->getDataLayout().getTypeStoreSize(T));
  }
  Value *load(Value *From, Type *T) {
    return B.callMachine(originOfBytes, B.getInt64Ty(), {From, sizeOf(T)});
  }

  void store(Value *To, Type *T, Value *Own) {
    Value *Element = sizeOf(T->getScalarType());
    if (!T->isFPOrFPVectorTy())
      Element = B.CreateSelect(B.CreateIsNull(B.CreateAnd(Own, Origins::Converted)), B.getInt64(0),
                               Element);
    B.callMachine(storeOrigin, B.getVoidTy(), {To, sizeOf(T), Own, Element});
  }

  Value *traceMemory(Instruction &I) {
    if (auto *Copy = dyn_cast<MemTransferInst>(&I))
      return B.callMachine(copyOrigins, B.getVoidTy(),
                           {Copy->getRawDest(), Copy->getRawSource(),
                            B.CreateZExt(Copy->getLength(), B.getInt64Ty())});
    if (auto *Set = dyn_cast<MemSetInst>(&I))
      return B.callMachine(storeOrigin, B.getVoidTy(),
                           {Set->getRawDest(), B.CreateZExt(Set->getLength(), B.getInt64Ty()),
                            B.getInt64(0), B.getInt64(0)});
    if (isa<LoadInst>(I))
      return load(I.getOperand(0), I.getType());
    if (isa<StoreInst>(I)) {
      // A small structure is copied as one integer, and its fields must stay apart.
      Value *V = I.getOperand(0);
      if (auto *Load = dyn_cast<LoadInst>(V); Load && Load->getNextNode() == &I)
        return B.callMachine(copyOrigins, B.getVoidTy(),
                             {I.getOperand(1), Load->getPointerOperand(), sizeOf(V->getType())});
      store(I.getOperand(1), V->getType(), of(V));
      return nullptr;
    }
    Value *V = I.getOperand(I.getNumOperands() - 1);
    Value *Old = load(I.getOperand(0), V->getType());
    store(I.getOperand(0), V->getType(), B.CreateOr(Old, of(V)));
    return Old;
  }

  Value *trace(Instruction &I) {
    if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst, MemIntrinsic>(I))
      return traceMemory(I);
    if (isa<PHINode>(I))
      return B.CreatePHI(B.getInt64Ty(), I.getNumOperands());
    if (isa<ReturnInst>(I) && I.getNumOperands() != 0)
      return B.CreateStore(of(I.getOperand(0)), passed(0));
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && !isa<IntrinsicInst>(I) && !Call->isInlineAsm()) {
      for (const Use &A : Call->args())
        B.CreateStore(of(A), passed(A.getOperandNo()));
      Call->setTailCallKind(CallInst::TCK_None);
      B.SetInsertPoint(I.getNextNode());
      return B.CreateLoad(B.getInt64Ty(), passed(0));
    }
    if (isa<CmpInst>(I) || I.getType()->isVoidTy() || I.getType()->isPointerTy())
      return nullptr;
    if (isa<SelectInst>(I) && !I.getOperand(0)->getType()->isVectorTy())
      return B.CreateSelect(B.CreateFreeze(I.getOperand(0)), of(I.getOperand(1)),
                            of(I.getOperand(2)));
    Value *Own = B.getInt64(0);
    for (Value *Operand : I.operands())
      if (!isa<Function, InlineAsm>(Operand))
        Own = B.CreateOr(Own, of(Operand));
    if (isa<FPToSIInst, FPToUIInst>(I))
      return B.CreateOr(Own, Origins::Converted);
    if (isa<SIToFPInst, UIToFPInst>(I))
      return B.CreateAnd(Own, Loose);
    // Only fast math sets this flag. Clang and the device libraries set the others unasked.
    if (isa<BinaryOperator, IntrinsicInst>(I) && isa<FPMathOperator>(I) && I.hasAllowReassoc())
      return B.CreateOr(Own, I.getType()->getScalarType()->isDoubleTy() ? Origins::LooseDouble
                                                                        : Origins::LooseFloat);
    return Own;
  }

  MachineBuilder B;
  DenseMap<Value *, Value *> Flags;
};

} // namespace

void traceOrigins(Function &F) { const Tracer Done(F); }

uint8_t Origins::at(uintptr_t Byte) const {
  const auto Page = Pages.find(Byte / PageSize);
  return Page == Pages.end() ? 0 : (*Page->second)[Byte % PageSize];
}

void Origins::set(uintptr_t Byte, uint8_t Origin) {
  if (Origin == 0 && !Pages.contains(Byte / PageSize))
    return;
  auto &Page = Pages[Byte / PageSize];
  if (!Page)
    Page = std::make_unique<std::array<uint8_t, PageSize>>();
  (*Page)[Byte % PageSize] = Origin;
}

bool Origins::allows(uintptr_t Word, uint64_t Own, uint64_t Other) const {
  assert(Word % sizeof Own == 0 && "no element may cross the word's ends");
  for (unsigned Byte = 0; Byte < sizeof Own; ++Byte) {
    if (static_cast<uint8_t>((Own ^ Other) >> Byte * 8) == 0)
      continue;
    const uint8_t Origin = at(Word + Byte);
    const unsigned Size = std::min<unsigned>(1U << (Origin >> SizeShift), sizeof Own);
    auto Element = [&](uint64_t Bits) {
      return Bits >> alignDown(Byte, Size) * 8 & maxUIntN(uint64_t{Size} * 8);
    };
    if (!areEquivalent(Origin, Size, Element(Own), Element(Other)))
      return false;
  }
  return true;
}

} // namespace gridfold
