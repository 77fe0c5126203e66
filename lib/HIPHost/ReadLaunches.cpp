#include "Evaluator.h"

#include "Expose.h"
#include "GridCoverage.h"
#include "gridfold/HIPHost/HipRuntime.h"
#include "gridfold/HIPHost/HostCode.h"
#include "gridfold/Launch/KernelNames.h"

#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr size_t MaxCallers = 32;
constexpr size_t MaxCases = 16;
constexpr unsigned MaxCallDepth = 4;
constexpr unsigned MaxArguments = 256;

/// The bits of an integer or a floating-point constant.
std::optional<APInt> bitsOf(const Constant *C) {
  if (const auto *Integer = dyn_cast_or_null<ConstantInt>(C))
    return Integer->getValue();
  if (const auto *Real = dyn_cast_or_null<ConstantFP>(C))
    return Real->getValue().bitcastToAPInt();
  return std::nullopt;
}

/// Reads one call of hipLaunchKernel.
class SiteReader {
public:
  SiteReader(Evaluator &Values, CallBase &Marker, CallBase &Call)
      : Values(Values), Marker(Marker), Call(Call) {}

  /// One case for each chain of calls that leads here, as far as there are not too many.
  std::vector<Case> callers() {
    std::vector<std::pair<Case, Function *>> Chains{{{}, Call.getFunction()}};
    for (unsigned Frame = 0; Frame < MaxCallDepth; ++Frame) {
      decltype(Chains) Longer;
      for (const auto &[C, Top] : Chains) {
        const ArrayRef<CallBase *> Callers =
            C.contains(Top) ? ArrayRef<CallBase *>() : Values.callersOf(*Top);
        if (Callers.empty())
          Longer.emplace_back(C, Top);
        for (const auto &[Index, Caller] : enumerate(Callers))
          Longer.emplace_back(C, Caller->getFunction()).first[Top] = Index;
      }
      if (Longer.size() > MaxCallers)
        break;
      Chains = std::move(Longer);
    }
    const auto Cases = make_first_range(Chains);
    return {Cases.begin(), Cases.end()};
  }

  LaunchSite read(const Case &Caller) {
    LaunchSite Site;
    if (const DILocation *Where = Marker.getDebugLoc()) {
      Site.File = Where->getFilename();
      Site.Line = Where->getLine();
    }
    if (!Values.mayReach(Call, Caller))
      return Site;
    // A block size that is known only sometimes is still worth a variant of its own.
    Cases = {Values.withTestedValues(Call, Caller)};
    for (unsigned D = 0; D < NumDims; ++D)
      split(Marker.getArgOperand(MarkerBlock + D), /*NeedsAllKnown=*/false);
    const SmallVector<ValueAt> Scalars = arguments(Caller);
    for (const ValueAt &Argument : Scalars)
      split(Argument.V, /*NeedsAllKnown=*/true);
    for (unsigned D = 0; D < NumDims; ++D)
      split(Marker.getArgOperand(MarkerGrid + D), /*NeedsAllKnown=*/true);

    for (const Case &C : Cases) {
      const Launch L = launchIn(C, Scalars);
      if (!is_contained(Site.Launches, L))
        Site.Launches.push_back(L);
      Site.IsCertain &= !Evaluator::guesses(C);
    }
    return Site;
  }

private:
  /// Divides the cases until \p V needs no further choice, unless that makes too many.
  void split(Value *V, bool NeedsAllKnown) {
    std::vector<Case> Done;
    std::vector<Case> Pending(Cases.rbegin(), Cases.rend());
    size_t Known = 0;
    for (size_t Steps = 0; !Pending.empty(); ++Steps) {
      const Case C = std::move(Pending.back());
      Pending.pop_back();
      const Evaluation Result = Values.evaluate(V, C);
      if (Steps > 4 * MaxCases || Done.size() + Result.Alternatives > MaxCases)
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
    if (Known != 0 && Done.size() <= MaxCases && (!NeedsAllKnown || Known == Done.size()))
      Cases = std::move(Done);
  }

  /// By index; null for one that is not a scalar, or cannot be found.
  SmallVector<ValueAt> arguments(const Case &C) {
    SmallVector<ValueAt> Scalars;
    const unsigned PointerSize = Call.getDataLayout().getPointerSize();
    for (int64_t Index = 0; Index < MaxArguments; ++Index) {
      const ValueAt Address = Values.contentsOf({Call.getArgOperand(Arguments), &Call},
                                                Index * PointerSize, PointerSize, C);
      if (!Address.V)
        break;
      // The variable may be set after its address was taken, so look at it from the launch.
      const bool IsHere = Address.At->getFunction() == Call.getFunction();
      ValueAt Stored = Values.contentsOf({Address.V, IsHere ? &Call : Address.At}, 0, 0, C);
      if (Stored.V && !Stored.V->getType()->isIntegerTy() &&
          !Stored.V->getType()->isFloatingPointTy())
        Stored = {};
      Scalars.push_back(Stored);
    }
    return Scalars;
  }

  Interval size(unsigned Operand, const Case &C, uint32_t WorthKnowingBelow) {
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

  std::optional<ArgumentFact> argument(uint64_t Index, ValueAt Scalar, const Case &C) {
    const uint64_t Bits = Scalar.V ? Scalar.V->getType()->getPrimitiveSizeInBits() : 0;
    if (!is_contained({8, 16, 32, 64}, Bits))
      return std::nullopt;
    if (const std::optional<APInt> Known = bitsOf(Values.evaluate(Scalar.V, C).Known))
      return ArgumentFact{Index, Bits / 8, Known->getZExtValue(), Known->getZExtValue()};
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

  Launch launchIn(const Case &C, ArrayRef<ValueAt> Scalars) {
    // A wider range says no more than the 32 bits of the grid size do.
    constexpr uint32_t LargeGrid = 1 << 22;
    Launch L;
    for (unsigned D = 0; D < NumDims; ++D) {
      L.Block[D] = size(MarkerBlock + D, C, MaxFlatSize);
      L.Grid[D] = size(MarkerGrid + D, C, LargeGrid);
    }
    for (const auto &[Index, Scalar] : enumerate(Scalars))
      if (const std::optional<ArgumentFact> Fact = argument(Index, Scalar, C))
        L.Arguments.push_back(*Fact);
    const Constant *Shared = Values.evaluate(Marker.getArgOperand(MarkerSharedBytes), C).Known;
    L.MayUseDynamicLds = !Shared || !Shared->isNullValue();
    return L;
  }

  Evaluator &Values;
  CallBase &Marker;
  CallBase &Call;
  std::vector<Case> Cases;
};

/// The nearest marker that dominates \p Launch. A stub's own copy of a launch has none.
CallBase *markerOf(CallBase &Launch, const Function *Marker, const DominatorTree &Dominators) {
  for (const DomTreeNode *Node = Dominators.getNode(Launch.getParent()); Node;
       Node = Node->getIDom()) {
    BasicBlock *Block = Node->getBlock();
    for (Instruction &I :
         make_range(Block == Launch.getParent() ? Launch.getReverseIterator() : Block->rbegin(),
                    Block->rend()))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->getCalledFunction() == Marker)
        return Call;
  }
  return nullptr;
}

Sharing sharingOf(const GlobalVariable &Handle) {
  if (Handle.hasLocalLinkage())
    return Sharing::Private;
  if (Handle.hasExternalLinkage())
    return Sharing::Exported;
  return Handle.hasLinkOnceODRLinkage() || Handle.hasWeakODRLinkage() ? Sharing::Merged
                                                                      : Sharing::Replaceable;
}

/// The handles given to hipFuncSetAttribute; null for an unknown one. The runtime ignores the cache
/// and bank settings, so those calls do not count.
SmallPtrSet<const Value *, 4> configuredHandles(Module &M, Evaluator &Values) {
  SmallPtrSet<const Value *, 4> Handles;
  for (CallBase *Call : callsOf(M.getFunction("hipFuncSetAttribute")))
    if (!Call->arg_empty())
      Handles.insert(Values.evaluate(Call->getArgOperand(0), {}).Known);
  return Handles;
}

} // namespace

LaunchManifest readLaunches(Module &M) {
  const Function *Marker = exposeLaunches(M);

  LaunchManifest Manifest;
  Evaluator Values;
  const auto Registered = registeredKernels(M);
  const auto Configured = configuredHandles(M, Values);
  for (const auto &[Handle, Kernel] : Registered)
    Manifest.Kernels.push_back({sourceName(Kernel.DeviceName).str(), sharingOf(*Handle),
                                Configured.contains(Handle) || Configured.contains(nullptr)});

  for (CallBase *Call : Marker ? launchCalls(M) : SmallVector<CallBase *>()) {
    CallBase *Configuration = markerOf(*Call, Marker, Values.dominatorsOf(*Call->getFunction()));
    if (!Configuration)
      continue;
    SiteReader Reader(Values, *Configuration, *Call);
    const size_t First = Manifest.Sites.size();
    for (const Case &Caller : Reader.callers()) {
      auto *Launched = dyn_cast_or_null<GlobalVariable>(
          Values.evaluate(Call->getArgOperand(Handle), Caller).Known);
      const auto *Kernel = Registered.find(Launched);
      // The handle of another file's kernel has the kernel's name.
      if (Kernel == Registered.end() && !(Launched && Launched->isDeclaration()))
        continue;
      LaunchSite Site = Reader.read(Caller);
      Site.Kernel =
          sourceName(Kernel == Registered.end() ? Launched->getName() : Kernel->second.DeviceName);
      if (!Site.Launches.empty() && !is_contained(drop_begin(Manifest.Sites, First), Site))
        Manifest.Sites.push_back(std::move(Site));
    }
  }
  sort(Manifest.Sites, [](const LaunchSite &A, const LaunchSite &B) {
    return std::tie(A.File, A.Line, A.Kernel) < std::tie(B.File, B.Line, B.Kernel);
  });
  return Manifest;
}

} // namespace gridfold
