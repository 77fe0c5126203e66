#include "gridfold/Passes/LaunchFaults.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Diagnose/Rules.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Variants/Variant.h"
#include "gridfold/Variants/VariantPlan.h"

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

std::optional<Note> faultOf(const LaunchSite &Site, const Function &Kernel, const DeviceModule &M,
                            uint64_t StaticLds) {
  const Processor Cpu = M.processor(Kernel);
  const std::vector<Frame> Place{{functionName(Site.Kernel), printable(Site.File), Site.Line}};
  auto WhyRefused = [&](const Launch &L) {
    return Cpu.whyRefused(smallest(L.Grid), smallest(L.Block));
  };
  if (const std::string What = describeViolation(Site, declaredBounds(Kernel, M)); !What.empty())
    return rules::LaunchOverBound.finding("it is launched with " + What, Place);
  if (none_of(Site.Launches, [&](const Launch &L) { return WhyRefused(L).empty(); }))
    return rules::ImpossibleGrid.finding(
        "it cannot be launched: " + WhyRefused(Site.Launches.front()), Place);
  if (const std::string Why = Cpu.whyNoRoom(StaticLds, Site.DynamicLds);
      !Why.empty() && Site.DynamicLds != 0)
    return rules::LaunchLdsOverLimit.finding("it cannot be launched: " + Why, Place);
  return std::nullopt;
}

} // namespace

std::vector<std::pair<const Function *, Note>>
findLaunchFaults(Module &M, ArrayRef<LaunchSite> Sites, const StringMap<uint64_t> &StaticLds) {
  const DeviceModule Device(M);
  StringMap<const Function *> Kernels;
  for (const Function *F : kernelsOf(M))
    if (!isVariantName(F->getName()))
      Kernels[sourceName(F->getName())] = F;
  std::vector<std::pair<const Function *, Note>> Faults;
  for (const LaunchSite &Site : Sites) {
    const Function *Kernel = Kernels.lookup(Site.Kernel);
    if (!Kernel || !Site.IsCertain || Site.Launches.empty())
      continue;
    // Nothing is dropped from a kernel that is not optimised.
    const uint64_t Bytes = Kernel->hasOptNone() && !StaticLds.contains(Site.Kernel)
                               ? declaredLds(*Kernel)
                               : StaticLds.lookup(Site.Kernel);
    if (std::optional<Note> Fault = faultOf(Site, *Kernel, Device, Bytes))
      Faults.emplace_back(Kernel, std::move(*Fault));
  }
  return Faults;
}

} // namespace gridfold
