#include "LocalNeeds.h"

#include "gridfold/AMDGPU/InputRules.h"
#include "gridfold/AMDGPU/NeedAttributes.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Support/Fixpoint.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace gridfold {
namespace {

/// What a constant has in it, at any depth.
struct ConstantTraits {
  bool CastsLocal = false;
  bool CastsPrivate = false;
  bool NamesSharedVariable = false;

  static ConstantTraits bottom() { return {}; }
  static ConstantTraits of(const Constant &C) {
    if (const auto *Cast = dyn_cast<AddrSpaceCastOperator>(&C))
      return {Cast->getSrcAddressSpace() == AMDGPUAS::LOCAL_ADDRESS,
              Cast->getSrcAddressSpace() == AMDGPUAS::PRIVATE_ADDRESS, false};
    const auto *G = dyn_cast<GlobalValue>(&C);
    return {false, false,
            G != nullptr && (G->getAddressSpace() == AMDGPUAS::LOCAL_ADDRESS ||
                             G->getAddressSpace() == AMDGPUAS::REGION_ADDRESS)};
  }
  ConstantTraits join(const ConstantTraits &Other) const {
    return {CastsLocal || Other.CastsLocal, CastsPrivate || Other.CastsPrivate,
            NamesSharedVariable || Other.NamesSharedVariable};
  }
  bool operator==(const ConstantTraits &) const = default;

  InputSet inputs(const InputRules &Rules) const {
    InputSet Inputs;
    if (CastsLocal)
      Inputs.add(Rules.forCastFrom(AMDGPUAS::LOCAL_ADDRESS));
    if (CastsPrivate)
      Inputs.add(Rules.forCastFrom(AMDGPUAS::PRIVATE_ADDRESS));
    if (NamesSharedVariable)
      Inputs.add(Rules.forSharedVariable());
    return Inputs;
  }
};

/// Initialisers count too, since a later pass may fold a load into one. They can form cycles.
class ConstantScanner {
public:
  ConstantTraits traitsOf(const Value *V) {
    if (!isComposite(V))
      return {};
    const auto *C = cast<Constant>(V);
    if (!Known.contains(C))
      scan(C);
    return Known.lookup(C);
  }

private:
  static bool isComposite(const Value *V) {
    return isa<Constant>(V) && !isa<ConstantData, Function>(V);
  }

  void scan(const Constant *Root) {
    SmallVector<const Constant *> Nodes{Root};
    DenseMap<const Constant *, NodeId> Ids{{Root, 0}};
    std::vector<ConstantTraits> Seeds;
    std::vector<Edge> Edges;
    for (NodeId N = 0; N < Nodes.size(); ++N) {
      if (const auto It = Known.find(Nodes[N]); It != Known.end()) {
        Seeds.push_back(It->second);
        continue;
      }
      Seeds.push_back(ConstantTraits::of(*Nodes[N]));
      for (const Value *Operand : make_filter_range(Nodes[N]->operand_values(), isComposite)) {
        auto [It, IsNew] = Ids.try_emplace(cast<Constant>(Operand), Nodes.size());
        if (IsNew)
          Nodes.push_back(It->first);
        Edges.push_back({N, It->second});
      }
    }
    const std::vector<ConstantTraits> Solved =
        solve(Graph(Nodes.size(), std::move(Edges)), Direction::Backward, std::move(Seeds),
              [](EdgeId, const ConstantTraits &Traits) { return Traits; });
    for (auto [C, Traits] : zip_equal(Nodes, Solved))
      Known[C] = Traits;
  }

  DenseMap<const Constant *, ConstantTraits> Known;
};

/// The attributes that ask a later pass to add calls of a run-time library.
std::optional<Cause> instrumentationOf(const Function &F) {
  std::optional<Cause> Found;
  for (const Attribute &A : F.getAttributes().getFnAttrs()) {
    const StringRef Name = A.isStringAttribute()
                               ? A.getKindAsString()
                               : Attribute::getNameFromAttrKind(A.getKindAsEnum());
    if (Name.starts_with("sanitize_"))
      return Cause::Sanitizer;
    if (Name.starts_with("instrument-function-") || Name.starts_with("ssp") ||
        is_contained<StringRef>({"safestack", "split-stack", "probe-stack", "fentry-call",
                                 "function-instrument", "xray-instruction-threshold"},
                                Name))
      Found = Cause::Instrumented;
  }
  return Found;
}

/// The functions that may run below a call through a pointer or an alias.
std::vector<bool> belowIndirectCalls(const CallGraph &Calls) {
  SmallVector<NodeId> Roots;
  for (NodeId N : Calls.functionNodes())
    if (!isEntry(*Calls.function(N)) && Calls.function(N)->hasAddressTaken())
      Roots.push_back(N);
  return Calls.reachable(Roots, Direction::Forward);
}

Needs needsOf(const Instruction &I, const InputRules &Rules, ConstantScanner &Constants,
              bool IsBelowIndirectCall) {
  Needs Result;
  for (const Value *Operand : I.operand_values()) {
    const ConstantTraits Traits = Constants.traitsOf(Operand);
    Result.Certain.add(Traits.inputs(Rules));
    // LDS lowering may add a read of the kernel id after we have run. It then takes the attribute
    // off the callers itself, but follows only direct calls all the way.
    if (Traits.NamesSharedVariable && IsBelowIndirectCall)
      Result.Certain.add({Input::LdsKernelId});
  }
  if (const auto *Cast = dyn_cast<AddrSpaceCastInst>(&I))
    Result.Certain.add(Rules.forCastFrom(Cast->getSrcAddressSpace()));
  if (const auto *Call = dyn_cast<CallBase>(&I)) {
    const Intrinsic::ID ID = Call->getIntrinsicID();
    if (compat::callsIntrinsic(I, "llvm.amdgcn.addrspacecast.nonnull"))
      Result.Certain.add(
          Rules.forCastFrom(Call->getArgOperand(0)->getType()->getPointerAddressSpace()));
    else if (isKnownIntrinsic(ID))
      Result.Certain.add(Rules.forIntrinsic(ID));
    // The back end passes variadic arguments by a flat pointer to the caller's stack.
    else if (ID == Intrinsic::not_intrinsic && Call->getFunctionType()->isVarArg())
      Result.Possible.add(Rules.forCastFrom(AMDGPUAS::PRIVATE_ADDRESS));
    Result.Agprs = agprsNamedBy(*Call);
  }
  return Result;
}

Needs needsOfRead(const TrackedObject &Object, const Pointee &Place, std::optional<uint64_t> Size,
                  const AbiLayout &Layout) {
  if (!Place.isExact() || !Size)
    return Object.What == TrackedObject::Hidden ? Needs::possible(Layout.inputsOfAnyHiddenByte())
                                                : Needs{};
  const auto Length = static_cast<int64_t>(*Size);
  if (Object.What == TrackedObject::Hidden)
    return Needs::certain(Layout.inputsOfHiddenBytes(Place.Offset, Place.Offset + Length));
  // A read past the explicit arguments is a read of the hidden ones.
  const auto &Owner = *cast<Function>(Object.Owner);
  const int64_t Begin = Place.Offset - static_cast<int64_t>(ArgumentLayout(Owner).HiddenOffset);
  if (!isKernel(Owner) || Begin + Length <= 0)
    return {};
  return Needs::certain(
      Layout.inputsOfHiddenBytes(Begin, Begin + Length).join({Input::ImplicitArgPtr}));
}

void findHiddenReads(const CallGraph &Calls, NeedSink Record) {
  const AbiLayout Layout(Calls.module().version());
  const ArrayRef<TrackedObject> Objects = Calls.flow().objects();
  auto OwnerOf = [&](const TrackedObject &O) { return Calls.node(*cast<Function>(O.Owner)); };
  for (const auto &[Reader, Read] : Calls.flow().abiReads()) {
    for (const Pointee &Place : Read.From.places()) {
      const TrackedObject &O = Objects[Place.Object];
      if (O.What == TrackedObject::Hidden || O.What == TrackedObject::Kernarg)
        Record(OwnerOf(O), {needsOfRead(O, Place, Read.Size, Layout), Cause::HiddenRead, Reader});
    }
  }
  for (const TrackedObject &O : Objects)
    if (O.What == TrackedObject::Hidden && O.Escaped)
      Record(OwnerOf(O), {Needs::possible(Layout.inputsOfAnyHiddenByte()),
                          Cause::HiddenPointerEscapes, O.EscapedAt});
}

} // namespace

void findLocalNeeds(const CallGraph &Calls, NeedSink Record) {
  const DeviceModule &M = Calls.module();
  ConstantScanner Constants;
  const std::vector<bool> Indirect = belowIndirectCalls(Calls);
  for (NodeId N : Calls.functionNodes()) {
    const Function &F = *Calls.function(N);
    const Processor Cpu = M.processor(F);
    const InputRules Rules{Cpu, M.version(), isEntry(F)};
    for (const Instruction &I : instructions(F)) {
      if (const Needs Found = needsOf(I, Rules, Constants, Indirect[N]); Found != Needs::bottom())
        Record(N, {Found, Cause::Instruction, &I});
      if (const auto *Call = dyn_cast<CallBase>(&I);
          Call && Call->getIntrinsicID() != Intrinsic::not_intrinsic &&
          !isKnownIntrinsic(Call->getIntrinsicID()))
        Record(N, {readNeedPromises(Call->getAttributes().getFnAttrs()).limit(Needs::unknown()),
                   Cause::UnknownIntrinsic, &I});
    }
    if (const std::optional<Cause> Why = instrumentationOf(F)) {
      const InputSet Certain = Why == Cause::Sanitizer ? InputRules::forSanitizer() : InputSet{};
      Record(N, {Needs::unknown().join(Needs::certain(Certain)), *Why, nullptr});
    }
    if (!M.hasExactBody(F))
      Record(N, {Needs::unknown(), Cause::UnseenBody, nullptr});
  }
  findHiddenReads(Calls, Record);
}

} // namespace gridfold
