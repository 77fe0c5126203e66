#include "SiteReader.h"

#include "Expose.h"
#include "GridCoverage.h"
#include "gridfold/HIPHost/HipRuntime.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr size_t MaxCallers = 32;
constexpr size_t MaxCases = 16;
constexpr unsigned MaxCallDepth = 4;
constexpr unsigned MaxArguments = 256;
constexpr uint64_t MaxStructureBytes = 1024;

/// The bits of an integer or a floating-point constant.
std::optional<APInt> bitsOf(const Constant *C) {
  if (const auto *Integer = dyn_cast_or_null<ConstantInt>(C))
    return Integer->getValue();
  if (const auto *Real = dyn_cast_or_null<ConstantFP>(C))
    return Real->getValue().bitcastToAPInt();
  return std::nullopt;
}

/// 0 unless \p Address is that of a whole structure.
uint64_t structureBytes(const Value *Address, const DataLayout &DL) {
  const auto *Slot = dyn_cast_or_null<AllocaInst>(Address);
  const auto *Parameter = dyn_cast_or_null<Argument>(Address);
  Type *T = Slot ? Slot->getAllocatedType() : Parameter ? Parameter->getParamByValType() : nullptr;
  return T && T->isAggregateType() ? DL.getTypeAllocSize(T).getFixedValue() : 0;
}

} // namespace

bool SiteReader::callsStub() const { return Call.getType()->isVoidTy(); }

/// Where it is still known which stub is called, that stands for its handle.
Value *SiteReader::handle() const {
  if (!callsStub())
    return Call.getArgOperand(Handle);
  auto *Load = dyn_cast<LoadInst>(Call.getCalledOperand());
  return Load ? Load->getPointerOperand() : Call.getCalledOperand();
}

GlobalVariable *SiteReader::kernelIn(const Case &C) {
  Constant *Known = Values.evaluate(handle(), C).Known;
  if (!isa_and_nonnull<Function>(Known))
    return dyn_cast_or_null<GlobalVariable>(Known);
  const auto Holder = find_if(Known->users(), IsaPred<GlobalVariable>);
  return Holder == Known->user_end() ? nullptr : cast<GlobalVariable>(*Holder);
}

SiteReader::Signature SiteReader::signatureIn(const Case &C) {
  return callsStub() ? Signature(Call.getFunctionType(), 0)
                     : Signature(nullptr, addresses(Call, C).size());
}

bool SiteReader::fits(CallBase &InStub, Signature Given) {
  if (Given.first)
    return Given.first == InStub.getFunction()->getFunctionType();
  return Given.second == 0 || Given.second >= addresses(InStub, {}).size();
}

std::optional<LaunchKind> SiteReader::kindIn(const Case &C) {
  const std::optional<APInt> Kind =
      bitsOf(Values.evaluate(Marker.getArgOperand(MarkerKind), C).Known);
  return Kind ? std::optional(static_cast<LaunchKind>(Kind->getZExtValue())) : std::nullopt;
}

std::vector<Case> SiteReader::kernelCases(size_t Limit) {
  Cases = {{}};
  split(handle(), /*NeedsAllKnown=*/false, Limit);
  return Cases;
}

std::vector<Case> SiteReader::withCallers(ArrayRef<Case> Starts) {
  std::vector<Case> Ways;
  for (const Case &C : Starts)
    addCallers(C, Ways);
  return Ways;
}

void SiteReader::addCallers(const Case &Start, std::vector<Case> &Ways) {
  std::vector<std::pair<Case, Function *>> Chains{{Start, Call.getFunction()}};
  for (unsigned Frame = 0; Frame < MaxCallDepth; ++Frame) {
    decltype(Chains) Longer;
    for (const auto &[C, Top] : Chains) {
      if (C.contains(Top) || Values.callersOf(*Top).empty()) {
        CallBase *Chosen = Values.callerOf(*Top, C);
        Longer.emplace_back(C, Chosen ? Chosen->getFunction() : Top);
        continue;
      }
      for (const auto &[Index, Caller] : enumerate(Values.callersOf(*Top)))
        Longer.emplace_back(C, Caller->getFunction()).first[Top] = Index;
    }
    if (Longer.size() > MaxCallers)
      break;
    Chains = std::move(Longer);
  }
  append_range(Ways, make_first_range(Chains));
}

LaunchSite SiteReader::read(const Case &Way, CallBase *InStub) {
  LaunchSite Site;
  if (!Values.mayReach(Call, Way))
    return Site;
  // A block size that is known only sometimes is still worth a variant of its own.
  Cases = {Values.withTestedValues(Call, Way)};
  for (unsigned D = 0; D < NumDims; ++D)
    split(Marker.getArgOperand(MarkerBlock + D), /*NeedsAllKnown=*/false, MaxCases);
  CallBase *Lister = callsStub() ? InStub : &Call;
  const SmallVector<ValueAt> Addresses = Lister ? addresses(*Lister, Way) : SmallVector<ValueAt>();
  SmallVector<ValueAt> Scalars;
  for (const ValueAt &Address : Addresses) {
    Scalars.push_back(scalarAt(Address, 0, 0, Way));
    split(Scalars.back().V, /*NeedsAllKnown=*/true, MaxCases);
    splitByTests(Scalars.back());
  }
  for (unsigned D = 0; D < NumDims; ++D)
    split(Marker.getArgOperand(MarkerGrid + D), /*NeedsAllKnown=*/true, MaxCases);

  for (const Case &C : Cases) {
    Launch L = launchIn(C, Addresses, Scalars);
    Value *Shared = Marker.getArgOperand(MarkerSharedBytes);
    const std::optional<APInt> Bytes = bitsOf(Values.evaluate(Shared, C).Known);
    L.MayUseDynamicLds = !Bytes || !Bytes->isZero();
    const uint64_t Least = Bytes ? Bytes->getZExtValue() : 0;
    Site.DynamicLds = Site.Launches.empty() ? Least : std::min(Site.DynamicLds, Least);
    if (!is_contained(Site.Launches, L))
      Site.Launches.push_back(L);
    Site.IsCertain &= !Evaluator::guesses(C);
  }
  for (const unsigned Width : {32, 64})
    if (const SaveAndRestore Assumed(Values.WaveSize, Width); !Values.mayReach(Call, Way))
      Site.OnlyForWave = 32 + 64 - Width;
  if (!all_of(Site.Launches, [](const Launch &L) { return isExact(L.Block); }))
    Site.ThreadsByWave = {fewestThreads(32), fewestThreads(64)};
  if (all_equal(Site.ThreadsByWave))
    Site.ThreadsByWave.clear();
  return Site;
}

/// 0 if that is not known, or the launch is not made on such a device.
uint64_t SiteReader::fewestThreads(unsigned WaveSize) {
  const SaveAndRestore Assumed(Values.WaveSize, WaveSize);
  const SaveAndRestore Earlier(Cases);
  for (unsigned D = 0; D < NumDims; ++D)
    split(Marker.getArgOperand(MarkerBlock + D), /*NeedsAllKnown=*/true, MaxCases);
  std::optional<uint64_t> Fewest;
  for (const Case &C : Cases) {
    if (!Values.mayReach(Call, C))
      continue;
    uint64_t Threads = 1;
    for (unsigned D = 0; D < NumDims; ++D) {
      const std::optional<APInt> Size =
          bitsOf(Values.evaluate(Marker.getArgOperand(MarkerBlock + D), C).Known);
      Threads = SaturatingMultiply(Threads, Size ? Size->getZExtValue() : 0);
    }
    Fewest = std::min(Fewest.value_or(Threads), Threads);
  }
  return Fewest.value_or(0);
}

/// Divides the cases until \p V needs no further choice, unless that makes too many.
void SiteReader::split(Value *V, bool NeedsAllKnown, size_t Limit) {
  std::vector<Case> Done;
  std::vector<Case> Pending(Cases.rbegin(), Cases.rend());
  size_t Known = 0;
  for (size_t Steps = 0; !Pending.empty(); ++Steps) {
    const Case C = std::move(Pending.back());
    Pending.pop_back();
    const Evaluation Result = Values.evaluate(V, C);
    if (Steps > 4 * Limit || Done.size() + Result.Alternatives > Limit)
      return;
    if (!Result.Choice) {
      Known += Result.Known ? 1 : 0;
      Done.push_back(C);
    }
    for (unsigned Index = Result.Alternatives; Index-- > 0;) {
      Case Narrower = C;
      Narrower[Result.Choice] = Index;
      if (Values.mayReach(Call, Narrower))
        Pending.push_back(std::move(Narrower));
    }
  }
  if (Known != 0 && Done.size() <= Limit && (!NeedsAllKnown || Known == Done.size()))
    Cases = std::move(Done);
}

void SiteReader::splitByTests(ValueAt Scalar) {
  std::vector<Case> Done;
  for (const Case &C : Scalar.V ? Cases : std::vector<Case>()) {
    const std::vector<Case> Allowed = Values.withAllowedValues(Scalar, C);
    if (Allowed.empty() || Values.evaluate(Scalar.V, C).Known)
      Done.push_back(C);
    else
      copy_if(Allowed, std::back_inserter(Done),
              [&](const Case &Each) { return Values.mayReach(Call, Each); });
  }
  if (!Done.empty() && Done.size() <= MaxCases)
    Cases = std::move(Done);
}

/// By index, where each argument is.
SmallVector<ValueAt> SiteReader::addresses(CallBase &Launch, const Case &C) {
  SmallVector<ValueAt> Addresses;
  const unsigned PointerSize = Launch.getDataLayout().getPointerSize();
  for (int64_t Index = 0; Index < MaxArguments; ++Index) {
    ValueAt Address = Values.contentsOf({Launch.getArgOperand(Arguments), &Launch},
                                        Index * PointerSize, PointerSize, C);
    if (!Address.V)
      break;
    // The variable may be set after its address was taken, so look at it from the launch.
    if (Address.At->getFunction() == Launch.getFunction())
      Address.At = &Launch;
    Addresses.push_back(isa<Argument>(Address.V) ? atSite(Address) : Address);
  }
  return Addresses;
}

/// What a stub that is called through a pointer has in a parameter is an operand of the call.
ValueAt SiteReader::atSite(ValueAt Seen) const {
  if (!Seen.V || !callsStub() || !Seen.At->getFunction()->hasAddressTaken() ||
      Seen.At->getFunction() == Call.getFunction())
    return Seen;
  const auto *Parameter = dyn_cast<Argument>(Seen.V);
  if (!Parameter || Parameter->getParent()->getFunctionType() != Call.getFunctionType())
    return {};
  return {Call.getArgOperand(Parameter->getArgNo()), &Call};
}

/// Null if it is not a number, or cannot be found.
ValueAt SiteReader::scalarAt(ValueAt Address, int64_t Offset, unsigned Bytes, const Case &C) {
  const ValueAt Stored = atSite(Values.contentsOf(Address, Offset, Bytes, C));
  return Stored.V &&
                 (Stored.V->getType()->isIntegerTy() || Stored.V->getType()->isFloatingPointTy())
             ? Stored
             : ValueAt();
}

Interval SiteReader::size(unsigned Operand, const Case &C, uint32_t WorthKnowingBelow) {
  Value *V = Marker.getArgOperand(Operand);
  if (const std::optional<APInt> Bits = bitsOf(Values.evaluate(V, C).Known))
    return Interval::exactly(Bits->getZExtValue());
  // No launch has a size of zero, or one that was negative.
  const ConstantRange Range =
      Values.rangeOf({V, &Marker}, C)
          .intersectWith({APInt(32, 1), APInt::getSignedMinValue(32)}, ConstantRange::Unsigned);
  if (Range.isEmptySet() || Range.getUnsignedMax().uge(WorthKnowingBelow))
    return {};
  return {saturate32(Range.getUnsignedMin().getZExtValue()),
          saturate32(Range.getUnsignedMax().getZExtValue())};
}

std::optional<ArgumentFact> SiteReader::argument(uint64_t Index, ValueAt Scalar, const Case &C) {
  const uint64_t Bits = Scalar.V ? Scalar.V->getType()->getPrimitiveSizeInBits() : 0;
  if (!is_contained({8, 16, 32, 64}, Bits))
    return std::nullopt;
  if (const std::optional<APInt> Known = bitsOf(Values.evaluate(Scalar.V, C).Known))
    return ArgumentFact{Index,
                        Bits / 8,
                        Known->getZExtValue(),
                        Known->getZExtValue(),
                        Coverage::None,
                        {},
                        Scalar.V->getType()->isFloatingPointTy()};
  if (!Scalar.V->getType()->isIntegerTy())
    return std::nullopt;
  const Coverage Covered = Bits < 32 ? Coverage::None
                                     : coverageOf(Scalar.V, Marker.getArgOperand(MarkerGrid),
                                                  Marker.getArgOperand(MarkerBlock));
  ConstantRange Range = Values.rangeOf(Scalar, C);
  if (Range.isEmptySet() || !Range.isAllNonNegative())
    Range = ConstantRange::getFull(Range.getBitWidth());
  if (Range.isFullSet() && Covered == Coverage::None)
    return std::nullopt;
  return ArgumentFact{Index, Bits / 8, Range.getUnsignedMin().getZExtValue(),
                      Range.getUnsignedMax().getZExtValue(), Covered};
}

/// The constants in a structure that is passed by value, such as a lambda.
void SiteReader::addFields(uint64_t Index, ValueAt Address, const Case &C, Launch &L) {
  const uint64_t Size =
      std::min(structureBytes(Address.V, Call.getDataLayout()), MaxStructureBytes);
  for (uint64_t Offset = 0; Offset + 4 <= Size; Offset += 4) {
    ValueAt Field = scalarAt(Address, static_cast<int64_t>(Offset), 0, C);
    if (!Field.V)
      Field = scalarAt(Address, static_cast<int64_t>(Offset), 4, C);
    const std::optional<APInt> Bits = bitsOf(Values.evaluate(Field.V, C).Known);
    if (!Bits || !is_contained({8U, 16U, 32U, 64U}, Bits->getBitWidth()))
      continue;
    const uint64_t Known = Bits->getZExtValue();
    L.Arguments.push_back({Index, Bits->getBitWidth() / 8, Known, Known, Coverage::None, Offset,
                           Field.V->getType()->isFloatingPointTy()});
    Offset += Bits->getBitWidth() == 64 ? 4 : 0;
  }
}

Launch SiteReader::launchIn(const Case &C, ArrayRef<ValueAt> Addresses, ArrayRef<ValueAt> Scalars) {
  // A wider range says no more than the 32 bits of the grid size do.
  constexpr uint32_t LargeGrid = 1 << 22;
  Launch L;
  for (unsigned D = 0; D < NumDims; ++D) {
    L.Block[D] = size(MarkerBlock + D, C, MaxFlatSize);
    L.Grid[D] = size(MarkerGrid + D, C, LargeGrid);
  }
  for (const auto &[Index, Address, Scalar] : enumerate(Addresses, Scalars)) {
    const uint64_t Bytes = structureBytes(Address.V, Call.getDataLayout());
    if (Bytes != 0 && (!Scalar.V || Scalar.V->getType()->getPrimitiveSizeInBits() != 8 * Bytes))
      addFields(Index, Address, C, L);
    else if (const std::optional<ArgumentFact> Fact = argument(Index, Scalar, C))
      L.Arguments.push_back(*Fact);
  }
  return L;
}

} // namespace gridfold
