#include "gridfold/Variants/ApplyFacts.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Launch/GuardKind.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {

namespace {

/// Nothing if \p T cannot hold \p V. A float may be rounded, but not to zero or to infinity.
std::optional<APInt> bitsOf(const json::Value &V, Type *T) {
  const unsigned Bits = T->getPrimitiveSizeInBits();
  if (const std::optional<bool> Truth = V.getAsBoolean())
    return Bits <= 8 ? std::optional(APInt(Bits, *Truth ? 1 : 0)) : std::nullopt;
  if (T->isFloatingPointTy()) {
    const double Given = V.getAsNumber().value_or(0);
    const APFloat Held = cast<ConstantFP>(ConstantFP::get(T, Given))->getValue();
    return Held.isFiniteNonZero() || Given == 0 ? std::optional(Held.bitcastToAPInt())
                                                : std::nullopt;
  }
  if (const std::optional<uint64_t> Unsigned = V.getAsUINT64())
    return isUIntN(Bits, *Unsigned) ? std::optional(APInt(Bits, *Unsigned)) : std::nullopt;
  // Any other number above zero is not whole, or has too many bits.
  const std::optional<int64_t> Signed = V.getAsNumber() > 0 ? std::nullopt : V.getAsInteger();
  if (!Signed || Bits == 1 || !isIntN(Bits, *Signed))
    return std::nullopt;
  return APInt(Bits, *Signed, /*isSigned=*/true);
}

/// Fits one kernel's facts to its parameters.
class Resolver {
public:
  /// Where the file contradicts the kernel.
  std::vector<std::string> Problems;
  /// What may well be true, but is of no use.
  std::vector<std::string> Unused;

  /// A recording knows no types, so much of it is of no use. Only \p NotesBits says so.
  Resolver(const Function &Kernel, bool NotesBits) : Kernel(Kernel), NotesBits(NotesBits) {}

  Launch resolve(const LaunchFact &Fact) {
    Launch L = Fact.Known;
    // A recording takes a structure of one word for a number.
    for (ArgumentFact &A : L.Arguments)
      if (typeOf(A.Index) && Kernel.getArg(A.Index)->hasByRefAttr() && !A.Field && A.isExact() &&
          ArgumentLayout(Kernel).Explicit[A.Index].second == A.Bytes)
        A = {A.Index, A.Bytes, A.Min, A.Max, Coverage::None, 0};
    erase_if(L.Arguments,
             [&](const ArgumentFact &A) { return !hasRoom(A) || !isUsable(A, NotesBits); });
    for (const TypedArgument &A : Fact.Typed)
      if (const std::optional<ArgumentFact> Typed = resolve(A); Typed && isUsable(*Typed, true))
        L.Arguments.push_back(*Typed);
    L.sortArguments();
    return L;
  }

  void note(std::vector<std::string> &List, const Twine &What) const {
    const std::string Text = ("kernel '" + functionName(Kernel.getName()) + "' " + What).str();
    if (!is_contained(List, Text))
      List.push_back(Text);
  }

private:
  Type *typeOf(uint64_t Index) const {
    return Index < Kernel.arg_size() ? Kernel.getArg(Index)->getType() : nullptr;
  }

  bool hasRoom(const ArgumentFact &A) {
    const Type *T = typeOf(A.Index);
    if (!T)
      note(Problems, "has no argument " + Twine(A.Index));
    else if (const uint64_t Bytes = ArgumentLayout(Kernel).Explicit[A.Index].second;
             A.Field ? *A.Field + A.Bytes > Bytes : Bytes != A.Bytes)
      note(Problems, formatv("has {0} bytes in argument {1}, not {2}", Bytes, A.Index,
                             A.Field.value_or(0) + A.Bytes));
    else if (T->isIntegerTy() && !isUIntN(T->getIntegerBitWidth(), A.Max))
      note(Problems, formatv("has no room for the bits {0} in argument {1}", A.Max, A.Index));
    else
      return true;
    return false;
  }

  bool isUsable(const ArgumentFact &A, bool Notes) {
    const bool Fits = fitsParameter(A, Kernel);
    if (Notes && !Fits)
      note(Unused, formatv("gets no fact for argument {0}: only an integer, or one value of a "
                           "float, can be used",
                           A.Index));
    else if (Notes && A.Covered != Coverage::None && !A.isExact() && A.Bytes < sizeof(uint32_t))
      note(Unused, formatv("gets no \"grid\" for argument {0}: it has under 32 bits", A.Index));
    return Fits;
  }

  std::optional<ArgumentFact> resolve(const TypedArgument &A) {
    Type *T = typeOf(A.Index);
    const bool IsScalar =
        T && (T->isIntegerTy() || T->isFloatingPointTy()) && T->getPrimitiveSizeInBits() <= 64;
    const bool HasValue = IsScalar && !A.Min.getAsNull();
    const std::optional<APInt> Min = HasValue ? bitsOf(A.Min, T) : std::nullopt;
    const std::optional<APInt> Max = HasValue ? bitsOf(A.Max, T) : std::nullopt;
    if (!IsScalar || (HasValue && !(Min && Max))) {
      note(Problems, formatv("has no scalar argument {0} that can hold {1}", A.Index,
                             !HasValue ? "its value" : formatv("{0}", Min ? A.Max : A.Min).str()));
      return std::nullopt;
    }
    ArgumentFact Fact{A.Index, Kernel.getDataLayout().getTypeStoreSize(T), 0,
                      maxUIntN(T->getPrimitiveSizeInBits()), A.Covered};
    if (T->isIntegerTy() && HasValue && A.Min.getAsNumber() < 0 && A.Max.getAsNumber() >= 0)
      note(Unused, formatv("gets no range for argument {0}: it spans zero", A.Index));
    else if (Min && Max)
      std::tie(Fact.Min, Fact.Max) = std::pair(Min->getZExtValue(), Max->getZExtValue());
    return Fact;
  }

  const Function &Kernel;
  bool NotesBits;
};

FactsIndex indexFor(const Facts &F, Module &M) {
  return {F, map_to_vector(kernelsOf(M), [](const Function *K) { return K->getName().str(); })};
}

} // namespace

std::vector<LaunchSite> hintsFrom(const Facts &F, Module &M, std::vector<std::string> &Warnings) {
  const FactsIndex Index = indexFor(F, M);
  append_range(Warnings, Index.unknownNames(/*IsPartial=*/true));
  std::vector<LaunchSite> Sites;
  for (const Function *Kernel : kernelsOf(M)) {
    Resolver Fit(*Kernel, /*NotesBits=*/false);
    for (const KernelFacts *Entry : Index.of(Kernel->getName()))
      for (const LaunchFact &Fact : Entry->Launches)
        Sites.push_back({sourceName(Kernel->getName()).str(),
                         "",
                         0,
                         {Fit.resolve(Fact)},
                         /*IsCertain=*/false,
                         Fact.Count});
    append_range(Warnings, concat<std::string>(Fit.Problems, Fit.Unused));
  }
  return Sites;
}

StringMap<std::set<uint64_t>> slowerVariants(const Facts &F, Module &M) {
  const FactsIndex Index = indexFor(F, M);
  StringMap<std::set<uint64_t>> Slots;
  for (const Function *Kernel : kernelsOf(M))
    for (const KernelFacts *Entry : Index.of(Kernel->getName()))
      Slots[sourceName(Kernel->getName())].insert(Entry->Slower.begin(), Entry->Slower.end());
  return Slots;
}

Expected<Promises> promisesIn(const Facts &F, Module &M, std::vector<std::string> &Warnings) {
  Promises ByKernel;
  const FactsIndex Index = indexFor(F, M);
  append_range(Warnings, Index.unknownNames(/*IsPartial=*/false));
  const DeviceModule Device(M);
  for (Function *Kernel : kernelsOf(M)) {
    const LaunchBounds Declared = declaredBounds(*Kernel, Device);
    std::optional<Launch> Hull;
    LaunchBounds Bounds = LaunchBounds::bottom();
    Resolver Fit(*Kernel, /*NotesBits=*/true);
    for (const KernelFacts *Entry : Index.of(Kernel->getName())) {
      for (const LaunchFact &Fact : Entry->Launches) {
        const Launch L = Fit.resolve(Fact);
        LaunchBounds Own = L.bounds();
        Own.Uniform = Entry->Uniform;
        if (const std::optional<LaunchBounds> Both = Declared.meet(Own).tightened())
          Bounds = Bounds.join(*Both);
        else
          Fit.note(Fit.Problems, "has bounds that rule out " + L.describe());
        Hull = Hull ? Hull->join(L) : L;
      }
    }
    if (!Fit.Problems.empty())
      return makeError(Fit.Problems.front());
    append_range(Warnings, Fit.Unused);
    if (Hull)
      ByKernel[Kernel->getName()] = {Bounds.tightened().value_or(Declared), Hull->Arguments};
  }
  return ByKernel;
}

} // namespace gridfold
