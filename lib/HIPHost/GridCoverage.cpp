#include "GridCoverage.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {

/// Casts, freezes and the packing of a dim3 hardly matter to a hint.
static Value *withoutCasts(Value *V) {
  while (match(V, m_CombineOr(m_CombineOr(m_ZExtOrSExt(m_Value(V)), m_Trunc(m_Value(V))),
                              m_Freeze(m_Value(V))))) {
  }
  return V;
}

Coverage coverageOf(Value *Size, Value *Grid, Value *Block) {
  Size = withoutCasts(Size);
  Block = withoutCasts(Block);
  Value *Dividend = nullptr;
  Value *Divisor = nullptr;
  const bool AddsOne = match(withoutCasts(Grid), m_Add(m_Value(Grid), m_One()));
  const auto *Threads = dyn_cast<ConstantInt>(Block);
  const APInt *C = nullptr;
  if (match(withoutCasts(Grid), m_Shr(m_Value(Dividend), m_APInt(C)))) {
    if (!Threads || *C != Threads->getValue().exactLogBase2())
      return Coverage::None;
  } else if (!match(withoutCasts(Grid), m_IDiv(m_Value(Dividend), m_Value(Divisor))) ||
             (withoutCasts(Divisor) != Block &&
              !(Threads && match(Divisor, m_SpecificInt(Threads->getZExtValue()))))) {
    return Coverage::None;
  }
  if (withoutCasts(Dividend) == Size)
    return AddsOne ? Coverage::Covers : Coverage::Equals;
  SmallVector<Value *> Terms{Dividend};
  for (size_t Next = 0; Next < std::min<size_t>(Terms.size(), 5); ++Next)
    if (Value *A = nullptr, *B = nullptr;
        match(withoutCasts(Terms[Next]), m_Add(m_Value(A), m_Value(B))))
      append_values(Terms, A, B);
  const bool RoundsUp =
      AddsOne || any_of(Terms, [&](Value *Term) {
        return withoutCasts(Term) == Block ||
               (Threads && match(Term, m_APInt(C)) && C->sge(Threads->getZExtValue() - 1));
      });
  return RoundsUp && any_of(Terms, [&](Value *Term) { return withoutCasts(Term) == Size; })
             ? Coverage::Covers
             : Coverage::None;
}

} // namespace gridfold
