#include "gridfold/Passes/LaunchFaults.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Diagnose/CodeFaults.h"
#include "gridfold/Diagnose/Rules.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Variants/Variant.h"
#include "gridfold/Variants/VariantPlan.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {
namespace {

/// A size is taken for 0 only if it can be nothing else.
Dim3<uint32_t> smallest(const Dim3<Interval> &Box) {
  Dim3<uint32_t> Sizes;
  for (auto [Size, Range] : zip_equal(Sizes, Box))
    Size = Range.isExact() ? Range.Min : std::max(Range.Min, 1U);
  return Sizes;
}

std::vector<Frame> placeOf(const LaunchSite &Site) {
  return {{functionName(Site.Kernel), printable(Site.File), Site.Line}};
}

/// Without debug information, the launch is the only line there is.
Note withLine(Note N, const LaunchSite &Site) {
  if (N.Chain.front().Line == 0)
    N.Chain = placeOf(Site);
  return N;
}

/// The runtime reports the GPU's own width, whatever the kernel was compiled for.
unsigned reportedWave(const Processor &Cpu) { return Cpu.Major < 10 ? 64 : 32; }

bool isMadeOn(const LaunchSite &Site, const Processor &Cpu) {
  return Site.OnlyForWave == 0 || Site.OnlyForWave == reportedWave(Cpu);
}

bool splitsCluster(const Launch &L, const ClusterDims &Clusters) {
  return Clusters.State == ClusterDims::Fixed && any_of(seq(NumDims), [&](unsigned D) {
           return L.Grid[D].isExact() && L.Grid[D].Min % Clusters.Shape[D] != 0;
         });
}

std::optional<Note> faultOf(const LaunchSite &Site, const Function &Kernel, const DeviceModule &M,
                            uint64_t StaticLds) {
  const Processor Cpu = M.processor(Kernel);
  const std::vector<Frame> Place = placeOf(Site);
  const LaunchBounds Declared = declaredBounds(Kernel, M);
  auto WhyRefused = [&](const Launch &L) {
    return Cpu.whyRefused(smallest(L.Grid), smallest(L.Block));
  };
  if (const std::string What = describeViolation(Site, Declared); !What.empty())
    return rules::LaunchOverBound.finding("it is launched with " + What, Place);
  if (none_of(Site.Launches, [&](const Launch &L) { return WhyRefused(L).empty(); }))
    return rules::ImpossibleGrid.finding(
        "it cannot be launched: " + WhyRefused(Site.Launches.front()), Place);
  if (const std::string Why = Cpu.whyNoRoom(StaticLds, Site.DynamicLds);
      !Why.empty() && Site.DynamicLds != 0)
    return rules::LaunchLdsOverLimit.finding("it cannot be launched: " + Why, Place);
  const bool IsWide = reportedWave(Cpu) == 64;
  if (Cpu.IsKnown && Site.ThreadsByWave.size() == 2 &&
      Site.ThreadsByWave[IsWide ? 1 : 0] > Declared.Flat.Max)
    return rules::LaunchOverBound.finding(
        formatv("it is launched with {0} threads in a block, since warpSize is {1} on {2}, but its "
                "bound is {3}",
                Site.ThreadsByWave[IsWide ? 1 : 0], reportedWave(Cpu), cpuOf(Kernel),
                Declared.Flat.Max),
        Place);
  if (Cpu.HasClusters &&
      all_of(Site.Launches, [&](const Launch &L) { return splitsCluster(L, Declared.Clusters); }))
    return rules::PartialCluster.finding(
        formatv(
            "it cannot be launched: a grid of {0} is not a whole number of clusters of {1:$[ x ]}",
            describeBox(Site.Launches.front().Grid),
            make_range(Declared.Clusters.Shape.begin(), Declared.Clusters.Shape.end())),
        Place);
  std::optional<Note> Overflow;
  for (const Launch &L : Site.Launches)
    if (Overflow = findOverflow(M, Kernel, L); !Overflow)
      break;
  return Overflow ? std::optional(withLine(*Overflow, Site)) : std::nullopt;
}

using NotesByFunction = DenseMap<const Function *, std::vector<Note>>;

void addWaveFaults(const DeviceModule &M, const Function &Kernel,
                   ArrayRef<const LaunchSite *> Sites, const NotesByFunction &Found,
                   std::vector<LaunchFault> &Into) {
  constexpr uint32_t Narrow = 32;
  const LaunchSite *Proof = nullptr;
  bool MayBeWide = Sites.empty();
  for (const LaunchSite *Site : Sites)
    for (const Launch &L :
         isMadeOn(*Site, M.processor(Kernel)) ? ArrayRef(Site->Launches) : ArrayRef<Launch>()) {
      MayBeWide |= volume(maxima(L.Block)) > Narrow;
      if (!Proof && Site->IsCertain && volume(smallest(L.Block)) > Narrow)
        Proof = Site;
    }
  if (!MayBeWide || declaredBounds(Kernel, M).Flat.Max <= Narrow)
    return;
  for (const Function *F : functionsBelow(Kernel))
    for (const Note &N : Found.lookup(F))
      Into.push_back({&Kernel, Proof ? withLine(N, *Proof) : N, Proof != nullptr});
}

} // namespace

std::vector<LaunchFault> findLaunchFaults(Module &M, ArrayRef<LaunchSite> Sites,
                                          const StringMap<uint64_t> &StaticLds) {
  const DeviceModule Device(M);
  StringMap<const Function *> Kernels;
  for (const Function *F : kernelsOf(M))
    if (!isVariantName(F->getName()))
      Kernels[sourceName(F->getName())] = F;
  std::vector<LaunchFault> Faults;
  DenseMap<const Function *, SmallVector<const LaunchSite *>> SitesOf;
  for (const LaunchSite &Site : Sites) {
    const Function *Kernel = Kernels.lookup(Site.Kernel);
    SitesOf[Kernel].push_back(&Site);
    if (!Kernel || !Site.IsCertain || Site.Launches.empty() ||
        !isMadeOn(Site, Device.processor(*Kernel)))
      continue;
    // Nothing is dropped from a kernel that is not optimised.
    const uint64_t Bytes = Kernel->hasOptNone() && !StaticLds.contains(Site.Kernel)
                               ? declaredLds(*Kernel)
                               : StaticLds.lookup(Site.Kernel);
    if (std::optional<Note> Fault = faultOf(Site, *Kernel, Device, Bytes))
      Faults.push_back({Kernel, std::move(*Fault)});
  }
  NotesByFunction OfWaves;
  for (const Function &F : M)
    if (std::vector<Note> Own = findWaveFaults(Device, F); !Own.empty())
      OfWaves[&F] = std::move(Own);
  for (const Function *Kernel : kernelsOf(M))
    if (!OfWaves.empty() && !isVariantName(Kernel->getName()))
      addWaveFaults(Device, *Kernel, SitesOf[Kernel], OfWaves, Faults);
  return Faults;
}

} // namespace gridfold
