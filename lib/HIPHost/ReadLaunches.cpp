/// \file
/// Which kernel each launch in host code starts, and the line that asks for it.
#include "Expose.h"
#include "SiteReader.h"
#include "gridfold/HIPHost/HipRuntime.h"
#include "gridfold/HIPHost/HostCode.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/SourcePath.h"

#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;

namespace gridfold {
namespace {

constexpr size_t MaxFrames = 32;
/// Where many launches each choose among many kernels, only about this many pairs are read for each
/// launch and each kernel.
constexpr size_t FewPairs = 8;
constexpr size_t MaxKernelsOfLaunch = 1024;

/// These start a kernel too, but their launches have no guard.
constexpr auto UnguardedLaunches = std::to_array<StringLiteral>(
    {"hipModuleLaunchKernel", "hipModuleLaunchCooperativeKernel", "hipExtModuleLaunchKernel",
     "hipDrvLaunchKernelEx", "hipLaunchByPtr", "hipLaunchCooperativeKernelMultiDevice",
     "hipExtLaunchMultiKernelMultiDevice", "hipGraphKernelNodeSetParams",
     "hipGraphExecKernelNodeSetParams"});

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

/// Whether a launch could get the handle from somewhere that it was put.
bool escapes(const GlobalVariable &Handle, const Registration &Registered) {
  return any_of(Handle.users(), [&](const User *U) {
    const auto *Call = dyn_cast<CallBase>(U);
    const StringRef Callee = Call ? Call->getCalledOperand()->getName() : "";
    return !Callee.starts_with("hip") && U != Registered.Where &&
           !is_contained(U->users(), Registered.Where) &&
           (isa<GlobalValue>(U) || isa<Instruction>(U) || !U->use_empty());
  });
}

void place(LaunchSite &Site, const DILocation *Where) {
  if (!Where)
    return;
  Site.File = sourcePath(*Where->getScope());
  Site.Line = Where->getLine();
}

bool isInMainFile(const DILocation *Where) {
  return sys::path::filename(Where->getFilename()) ==
         sys::path::filename(Where->getScope()->getSubprogram()->getUnit()->getFilename());
}

/// A launch, as one chain of calls and choices reaches it.
struct Way {
  CallBase *Marker;
  CallBase *Call;
  Case Choices;
};

/// A few sites, one for each block, that cover \p Sites. Each has the line of the first in it.
std::vector<LaunchSite> summarize(ArrayRef<LaunchSite> Sites) {
  std::vector<LaunchSite> Few;
  for (const bool IsNode : {false, true}) {
    const size_t Start = Few.size();
    for (const LaunchSite &Site : Sites) {
      for (const Launch &L : Site.IsNode == IsNode ? ArrayRef(Site.Launches) : ArrayRef<Launch>()) {
        size_t Index = Start;
        while (Index < Few.size() && Index + 1 < Start + FewPairs &&
               Few[Index].Launches.front().Block != L.Block)
          ++Index;
        if (Index == Few.size())
          Few.emplace_back(Site).Launches = {L};
        Few[Index].Launches = {Few[Index].Launches.front().join(L)};
        Few[Index].DynamicLds = std::min(Few[Index].DynamicLds, Site.DynamicLds);
      }
    }
  }
  return Few;
}

class ModuleReader {
public:
  explicit ModuleReader(Module &M)
      : M(M), HasMain(M.getFunction("main") != nullptr), Exposed(exposeLaunches(M)),
        Registered(registeredKernels(M)) {}

  LaunchManifest read() {
    for (const auto &[Handle, Kernel] : Registered) {
      Manifest.Kernels.push_back({sourceName(Kernel.DeviceName).str(), sharingOf(*Handle)});
      Manifest.Kernels.back().IsAddressTaken = escapes(*Handle, Kernel);
      // An explicit instance of a template is weak, and an implicit one is not.
      Manifest.Kernels.back().IsForOtherFiles =
          !HasMain && (Handle->hasExternalLinkage() || Handle->hasWeakODRLinkage());
      if (Manifest.Kernels.back().IsAddressTaken)
        Escaping.push_back(Handle);
    }
    SmallVector<std::pair<CallBase *, CallBase *>> Configured;
    for (CallBase *Call : Exposed.Marker ? Exposed.Calls : SmallVector<CallBase *>()) {
      if (CallBase *Marker =
              markerOf(*Call, Exposed.Marker, Values.dominatorsOf(*Call->getFunction())))
        Configured.emplace_back(Marker, Call);
      else if (!Call->getType()->isVoidTy())
        InStubs[Call->getArgOperand(Handle)] = Call;
    }
    std::vector<Way> Unknown;
    const size_t MaxPairs = MaxKernelsOfLaunch + FewPairs * (Configured.size() + Registered.size());
    size_t Pairs = 0;
    for (auto [Marker, Call] : Configured) {
      SiteReader Reader(Values, *Marker, *Call);
      const std::vector<Case> Choices =
          Reader.kernelCases(Pairs < MaxPairs ? MaxKernelsOfLaunch : FewPairs);
      Pairs += Choices.size();
      for (const Case &C : Reader.withCallers(Choices)) {
        GlobalVariable *Kernel = Reader.kernelIn(C);
        if (!Kernel && Values.mayReach(*Call, C))
          Unknown.push_back({Marker, Call, C});
        else if (Kernel && (Registered.contains(Kernel) || Kernel->isDeclaration()))
          addSite({Marker, Call, C}, *Kernel, /*IsGuessed=*/false);
      }
    }
    guess(Unknown);
    for (StringRef Name : UnguardedLaunches)
      for (CallBase *Call : callsOf(M.getFunction(Name)))
        addUnread(Call->getDebugLoc(), "it goes through " + Name);
    sort(Manifest.Sites, [](const LaunchSite &A, const LaunchSite &B) {
      return std::tie(A.File, A.Line, A.Kernel) < std::tie(B.File, B.Line, B.Kernel);
    });
    return std::move(Manifest);
  }

private:
  void addUnread(const DILocation *Where, const Twine &Why) {
    LaunchSite Site;
    place(Site, Where);
    Site.Obstacle = Why.str();
    if (Unread.emplace(Site.File, Site.Line, Site.Obstacle).second)
      Manifest.Unread.push_back(std::move(Site));
  }

  /// A wrapper's own line is the same for every launch. The line that tells them apart is the one
  /// that names the kernel. A library names its template kernels itself, and then it is the line
  /// that calls the library.
  const DILocation *lineOf(const Way &W, const Value *Kernel = nullptr, StringRef Name = "") {
    SmallVector<const DILocation *> Frames;
    for (CallBase *Call = W.Marker; Call && Call->getDebugLoc() && Frames.size() < MaxFrames;
         Call = Values.callerOf(*Call->getFunction(), W.Choices))
      for (const DILocation *At = Call->getDebugLoc(); At; At = At->getInlinedAt())
        Frames.push_back(At);
    const auto *Chosen = find_if(Frames, [&](const DILocation *At) {
      return Exposed.Mentions.contains({Kernel, At->getScope()->getSubprogram()});
    });
    if (Chosen == Frames.end())
      Chosen = Frames.begin();
    if (const auto *Caller = std::find_if(Chosen, std::as_const(Frames).end(), isInMainFile);
        Caller != Frames.end() && StringRef(functionName(Name)).ends_with(">"))
      Chosen = Caller;
    return Frames.empty() ? nullptr : *Chosen;
  }

  void addSite(const Way &W, GlobalVariable &Kernel, bool IsGuessed) {
    SiteReader Reader(Values, *W.Marker, *W.Call);
    LaunchSite Site = Reader.read(W.Choices, InStubs.lookup(&Kernel));
    if (Site.Launches.empty())
      return;
    // The handle of another file's kernel has the kernel's name.
    const auto *Own = Registered.find(&Kernel);
    Site.Kernel = sourceName(Own == Registered.end() ? Kernel.getName() : Own->second.DeviceName);
    const std::optional<LaunchKind> Kind = Reader.kindIn(W.Choices);
    Site.IsNode = Kind == LaunchKind::Node;
    if (Own == Registered.end())
      Site.Obstacle = DefinedElsewhere;
    else
      entryOf(&Kernel).IsCooperative |=
          Kind.value_or(LaunchKind::Cooperative) == LaunchKind::Cooperative;
    Site.IsGuessed = IsGuessed;
    Site.IsCertain &= !IsGuessed;
    place(Site, IsGuessed ? lineOf(W) : lineOf(W, &Kernel, Site.Kernel));
    Launched.insert(&Kernel);
    SmallVector<size_t, 1> &Earlier = SitesAt[{&Kernel, Site.Line}];
    if (any_of(Earlier, [&](size_t Index) { return Manifest.Sites[Index] == Site; }))
      return;
    Earlier.push_back(Manifest.Sites.size());
    Manifest.Sites.push_back(std::move(Site));
  }

  /// A kernel whose address is taken, and that has no launch in sight, is probably one of those
  /// that are chosen at run time. A guard tests the handle, so a wrong guess only wastes a variant.
  void guess(ArrayRef<Way> Ways) {
    const SmallVector<GlobalVariable *> Unlaunched(make_filter_range(
        Escaping, [&](GlobalVariable *Kernel) { return !Launched.contains(Kernel); }));
    MapVector<SiteReader::Signature, SmallVector<const Way *, 1>> Alike;
    for (const Way &W : Ways)
      Alike[SiteReader(Values, *W.Marker, *W.Call).signatureIn(W.Choices)].push_back(&W);
    for (const auto &[Given, Group] : Alike) {
      SiteReader Reader(Values, *Group.front()->Marker, *Group.front()->Call);
      SmallVector<GlobalVariable *> Kernels;
      for (GlobalVariable *Kernel : Unlaunched)
        if (CallBase *InStub = InStubs.lookup(Kernel); !InStub || Reader.fits(*InStub, Given))
          Kernels.push_back(Kernel);
      guessAmong(Kernels, Group);
    }
  }

  /// If there are many of both, one kernel gets every site, and the others a summary of those.
  void guessAmong(MutableArrayRef<GlobalVariable *> Kernels, ArrayRef<const Way *> Ways) {
    const size_t InFull = std::min(Kernels.size(), Ways.size()) > FewPairs ? 1 : Kernels.size();
    // Only a kernel's stub shows where a call through a pointer has the arguments.
    std::ranges::rotate(Kernels, find_if(Kernels, [&](Value *K) { return InStubs.contains(K); }));
    const size_t Start = Manifest.Sites.size();
    for (const Way *W : Ways) {
      if (Kernels.empty())
        addUnread(
            lineOf(*W),
            "its kernel is chosen at run time, so it gets only variants made for other launches");
      for (GlobalVariable *Kernel : Kernels.take_front(InFull))
        addSite(*W, *Kernel, /*IsGuessed=*/true);
    }
    if (InFull == Kernels.size())
      return;
    std::vector<LaunchSite> Summary = summarize(ArrayRef(Manifest.Sites).drop_front(Start));
    for (GlobalVariable *Kernel : Kernels.drop_front(InFull)) {
      entryOf(Kernel).IsCooperative |= entryOf(Kernels.front()).IsCooperative;
      for (LaunchSite &Site : Summary)
        Site.Kernel = entryOf(Kernel).Name;
      append_range(Manifest.Sites, Summary);
    }
  }

  HostKernel &entryOf(GlobalVariable *Kernel) {
    return Manifest.Kernels[Registered.find(Kernel) - Registered.begin()];
  }

  Module &M;
  const bool HasMain;
  const ExposedLaunches Exposed;
  const MapVector<GlobalVariable *, Registration> Registered;
  SmallVector<GlobalVariable *> Escaping;
  /// By handle, the launch in the kernel's stub.
  DenseMap<const Value *, CallBase *> InStubs;
  SmallPtrSet<const Value *, 16> Launched;
  /// By handle and line, positions in the manifest.
  DenseMap<std::pair<const Value *, uint64_t>, SmallVector<size_t, 1>> SitesAt;
  std::set<std::tuple<std::string, uint64_t, std::string>> Unread;
  Evaluator Values;
  LaunchManifest Manifest;
};

} // namespace

LaunchManifest readLaunches(Module &M) { return ModuleReader(M).read(); }

} // namespace gridfold
