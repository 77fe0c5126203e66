#include "gridfold/Diagnose/Diagnose.h"

#include "Chains.h"
#include "Explain.h"
#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/AMDGPU/NeedAttributes.h"
#include "gridfold/Diagnose/Rules.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Fixpoint.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {

namespace {

std::string quoted(const Function &F, StringRef Name) {
  const Attribute A = F.getFnAttribute(Name);
  return A.isValid() ? printable(formatv("{0}=\"{1}\"", Name, A.getValueAsString())) : Name.str();
}

/// How \p Caller's launches can fall outside \p Callee's; empty if they cannot.
std::string excess(const LaunchBounds &Caller, const LaunchBounds &Callee) {
  if (!Callee.Flat.contains(Caller.Flat))
    return formatv("blocks of {0} threads, but may be called with {1}",
                   describeValues(Callee.Flat.Min, Callee.Flat.Max),
                   describeValues(Caller.Flat.Min, Caller.Flat.Max));
  for (auto [What, Box] :
       {std::pair{"block", &LaunchBounds::Shape}, {"grid", &LaunchBounds::Groups}})
    for (unsigned D = 0; D < NumDims; ++D)
      if (!(Callee.*Box)[D].contains((Caller.*Box)[D]))
        return formatv("a {0} of {1}, but may be called with {2}", What, describeBox(Callee.*Box),
                       describeBox(Caller.*Box));
  return "";
}

class Checker {
public:
  explicit Checker(const DeviceModule &M) : M(M), Calls(M), Needed(Calls) {
    // Only direct calls from kernels count, since any other caller is a guess.
    std::vector<LaunchBounds> Seeds(Calls.graph().size(), LaunchBounds::bottom());
    for (NodeId N : Calls.functionNodes())
      if (isKernel(*Calls.function(N)))
        Seeds[N] = declaredBounds(*Calls.function(N), M);
    FromKernels = solve(Calls.graph(), Direction::Forward, std::move(Seeds),
                        [&](EdgeId E, const LaunchBounds &Caller) {
                          return isDirect(E) ? Caller : LaunchBounds::bottom();
                        });
  }

  ModuleNotes run() {
    ModuleNotes Result = notesFor(M);
    for (NodeId N : Calls.functionNodes()) {
      const Function &F = *Calls.function(N);
      checkPromises(N);
      // Clang copies a kernel's bounds to its twin.
      if (!isOpenCLTwin(F))
        checkStatements(F);
      if (isKernel(F))
        checkKernel(F);
      else if (!isOpenCLTwin(F))
        checkCallers(N);
      if (!Found.empty() || (isKernel(F) && !F.isDeclaration()))
        Result.Functions.push_back({F.getName().str(), std::exchange(Found, {})});
    }
    return Result;
  }

private:
  bool isDirect(EdgeId E) const { return Calls.site(E) && Calls.site(E)->getCalledFunction(); }

  void report(const Rule &R, const Function &F, const Twine &Text) {
    Found.push_back(R.finding(Text, {frameOf(F)}));
  }

  /// \p Site, if given, makes the promise about its call of \p F.
  void checkPromise(const Function &F, InputSet Unused, const CallBase *Site) {
    for (Input I : allInputs()) {
      std::optional<Reason> Why =
          Unused.meet(Needed.needs(F).Certain).contains(I) ? Needed.whyNeeded(F, I) : std::nullopt;
      if (!Why)
        continue;
      // LDS lowering takes this attribute off by itself where it adds a read.
      const auto *Read = dyn_cast_or_null<CallBase>(Why->At);
      if (I == Input::LdsKernelId &&
          (!Read || Read->getIntrinsicID() != Intrinsic::amdgcn_lds_kernel_id))
        continue;
      if (Site)
        Why->Calls.insert(Why->Calls.begin(), Site);
      std::vector<Frame> Chain = chainOf(Why->Calls, *Why->Origin, Why->At);
      std::string Text =
          formatv("{0} has amdgpu-no-{1}, but ", Site ? "a call in it" : "it", inputName(I));
      if (Chain.size() > 1)
        Text += formatv("its call of '{0}' leads to '{1}', which ", Chain[1].Function,
                        Chain.back().Function);
      else
        Text += "it ";
      Found.push_back(rules::FalseAttribute.finding(Text + describeEnd(*Why), std::move(Chain)));
    }
  }

  void checkPromises(NodeId N) {
    checkPromise(*Calls.function(N), Needed.promises(N).Unused, nullptr);
    for (EdgeId E : Calls.graph().leaving(N, Direction::Forward))
      if (const Function *Callee = Calls.function(Calls.graph().edge(E).To); Callee && isDirect(E))
        checkPromise(*Callee, readNeedPromises(Calls.site(E)->getAttributes().getFnAttrs()).Unused,
                     Calls.site(E));
  }

  void checkStatements(const Function &F) {
    SmallVector<RejectedStatement> Rejected;
    const LaunchBounds Stated = statedBounds(F, M, &Rejected);
    for (const auto &[Name, Why] : Rejected) {
      if (Why == RejectedStatement::Malformed)
        report(rules::MalformedBound, F, quoted(F, Name) + " is malformed");
      else if (Why == RejectedStatement::OutOfRange)
        report(rules::InvalidBound, F,
               quoted(F, Name) + " is inverted or out of range, so the back end ignores it");
      else if (isKernel(F))
        report(rules::OpenMPTeams, F,
               quoted(F, Name) +
                   " holds OpenMP's minimum number of teams, and the runtime may launch more");
    }
    if (Stated.tightened())
      return;
    const bool IsGrid = any_of(Stated.Groups, std::mem_fn(&Interval::isEmpty));
    report(rules::ConflictingBounds, F,
           IsGrid ? quoted(F, attr::MinGroups) + " exceeds " + quoted(F, attr::MaxGroups)
                  : formatv("the required size of {0} threads lies outside the flat size {1}",
                            volume(minima(Stated.Shape)),
                            describeValues(Stated.Flat.Min, Stated.Flat.Max))
                        .str());
  }

  void checkWaves(const Function &F, const Processor &Cpu) {
    const std::optional<Interval> Asked = statedWaves(F, M);
    if (!Asked)
      return;
    const uint32_t Block = statedBounds(F, M).Flat.Max;
    const Interval Allowed{Cpu.minWavesPerEu(Block), Cpu.MaxWavesPerEu};
    const std::string Request = quoted(F, attr::Waves);
    if (*Asked == Allowed || *Asked == Interval{1, Cpu.MaxWavesPerEu})
      report(rules::WavesNoEffect, F,
             formatv("{0} asks for no more than blocks of {1} threads get anyway", Request, Block));
    else if (Asked->isEmpty() || !Allowed.contains(*Asked))
      report(rules::WavesDropped, F,
             formatv("{0} is dropped: with blocks of up to {1} threads it must lie within {2}..{3}",
                     Request, Block, Allowed.Min, Allowed.Max));
  }

  void checkKernel(const Function &F) {
    const Processor Cpu = M.processor(F);
    const ClusterDims::Kind Clusters = statedBounds(F, M).Clusters.State;
    if (Cpu.IsKnown)
      checkWaves(F, Cpu);
    if (Cpu.IsKnown && !Cpu.HasClusters &&
        (Clusters == ClusterDims::Fixed || Clusters == ClusterDims::Variable))
      report(rules::ClustersUnsupported, F,
             quoted(F, attr::Clusters) + " is ignored: " + targetOf(M.ir()) + " has no clusters");
    if (std::optional<Note> N =
            F.isDeclaration() ? std::nullopt : explainNeed(F, Input::HostcallPtr, Needed)) {
      Found.push_back(rules::Hostcall.finding("it " + N->Text, std::move(N->Chain)));
      Found.back().Remedy = N->Remedy;
    }
  }

  void checkCallers(NodeId N) {
    const Function &F = *Calls.function(N);
    if (!FromKernels[N].Reached)
      return;
    const LaunchBounds Own = declaredBounds(F, M);
    if (excess(FromKernels[N], Own).empty())
      return;
    const auto Path = Calls.graph().shortestPath(
        N, Direction::Backward, [&](EdgeId E) { return isDirect(E); },
        [&](NodeId K) {
          return isKernel(*Calls.function(K)) && !excess(FromKernels[K], Own).empty();
        });
    if (!Path || Path->empty())
      return;
    const auto Sites = map_to_vector(reverse(*Path), [&](EdgeId E) { return Calls.site(E); });
    const Function &Kernel = *Sites.front()->getFunction();
    Found.push_back(rules::CalleeBound.finding(formatv("it is bounded to {0} from '{1}'",
                                                       excess(FromKernels[Calls.node(Kernel)], Own),
                                                       frameOf(Kernel).Function),
                                               chainOf(Sites, F)));
  }

  const DeviceModule &M;
  CallGraph Calls;
  NeedsAnalysis Needed;
  std::vector<LaunchBounds> FromKernels;
  std::vector<Note> Found;
};

} // namespace

ModuleNotes checkModule(const DeviceModule &M) { return Checker(M).run(); }

} // namespace gridfold
