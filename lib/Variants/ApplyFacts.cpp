#include "gridfold/Variants/ApplyFacts.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Variants/Variant.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {

namespace {

std::optional<APInt> bitsOf(const json::Value &Number, Type *T) {
  if (T->isFloatingPointTy())
    return cast<ConstantFP>(ConstantFP::get(T, *Number.getAsNumber()))->getValue().bitcastToAPInt();
  const unsigned Bits = T->getIntegerBitWidth();
  if (const std::optional<uint64_t> Unsigned = Number.getAsUINT64())
    return isUIntN(Bits, *Unsigned) ? std::optional(APInt(Bits, *Unsigned)) : std::nullopt;
  const std::optional<int64_t> Signed = Number.getAsInteger();
  if (!Signed || !(*Signed < 0 ? isIntN(Bits, *Signed) : isUIntN(Bits, *Signed)))
    return std::nullopt;
  return APInt(Bits, *Signed, /*isSigned=*/*Signed < 0);
}

std::optional<ArgumentFact> resolve(const TypedArgument &A, const Function &Kernel) {
  Type *T = A.Index < Kernel.arg_size() ? Kernel.getArg(A.Index)->getType() : nullptr;
  if (!T || !(T->isIntegerTy() || T->isFloatingPointTy()) || T->getPrimitiveSizeInBits() > 64)
    return std::nullopt;
  ArgumentFact Fact{A.Index, Kernel.getDataLayout().getTypeStoreSize(T), 0,
                    maxUIntN(T->getPrimitiveSizeInBits()), A.Covered};
  if (A.Min.getAsNull())
    return Fact;
  const std::optional<APInt> Min = bitsOf(A.Min, T);
  const std::optional<APInt> Max = bitsOf(A.Max, T);
  if (!Min || !Max)
    return std::nullopt;
  // A range that spans zero is no range of bits, and says nothing here.
  if (Min->ule(*Max) && (T->isIntegerTy() || *Min == *Max)) {
    Fact.Min = Min->getZExtValue();
    Fact.Max = Max->getZExtValue();
  }
  return Fact;
}

/// Bits that do not fit are left out quietly, since a recording knows no types.
Launch resolve(const LaunchFact &Fact, const Function &Kernel, std::vector<std::string> &Problems) {
  Launch L = Fact.Known;
  for (const TypedArgument &A : Fact.Typed) {
    if (const std::optional<ArgumentFact> Resolved = resolve(A, Kernel))
      L.Arguments.push_back(*Resolved);
    else
      Problems.push_back(formatv("kernel '{0}' has no scalar argument {1} that can hold its value",
                                 functionName(Kernel.getName()), A.Index));
  }
  erase_if(L.Arguments, [&](const ArgumentFact &A) { return !fitsParameter(A, Kernel); });
  L.sortArguments();
  return L;
}

FactsIndex indexFor(const Facts &F, Module &M) {
  return {F, map_to_vector(kernelsOf(M), [](const Function *K) { return K->getName().str(); })};
}

} // namespace

std::vector<LaunchSite> hintsFrom(const Facts &F, Module &M, std::vector<std::string> &Warnings) {
  const FactsIndex Index = indexFor(F, M);
  append_range(Warnings, Index.unknownNames(/*IsPartial=*/true));
  std::vector<LaunchSite> Sites;
  for (const Function *Kernel : kernelsOf(M))
    for (const KernelFacts *Entry : Index.of(Kernel->getName()))
      for (const LaunchFact &Fact : Entry->Launches)
        Sites.push_back({sourceName(Kernel->getName()).str(),
                         "",
                         0,
                         {resolve(Fact, *Kernel, Warnings)},
                         /*IsCertain=*/false,
                         Fact.Count});
  return Sites;
}

Error promiseFacts(const Facts &F, Module &M, std::vector<std::string> &Warnings) {
  const FactsIndex Index = indexFor(F, M);
  append_range(Warnings, Index.unknownNames(/*IsPartial=*/false));
  const DeviceModule Device(M);
  for (Function *Kernel : kernelsOf(M)) {
    const LaunchBounds Declared = declaredBounds(*Kernel, Device);
    std::optional<Launch> Hull;
    LaunchBounds Bounds = LaunchBounds::bottom();
    std::vector<std::string> Problems;
    for (const KernelFacts *Entry : Index.of(Kernel->getName())) {
      for (const LaunchFact &Fact : Entry->Launches) {
        const Launch L = resolve(Fact, *Kernel, Problems);
        LaunchBounds Own = L.bounds();
        Own.Uniform = Entry->Uniform;
        if (const std::optional<LaunchBounds> Both = Declared.meet(Own).tightened())
          Bounds = Bounds.join(*Both);
        else
          Problems.push_back(formatv("kernel '{0}' has bounds that rule out {1}",
                                     functionName(Kernel->getName()), L.describe()));
        Hull = Hull ? Hull->join(L) : L;
      }
    }
    if (!Problems.empty())
      return makeError(Problems.front());
    if (Hull)
      assumeLaunches(*Kernel, Bounds.tightened().value_or(Declared), Hull->Arguments);
  }
  return Error::success();
}

} // namespace gridfold
