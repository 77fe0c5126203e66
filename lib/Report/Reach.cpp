#include "gridfold/Report/Reach.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace llvm;

namespace gridfold {
namespace {

struct Standing {
  std::string Obstacle = {};
  bool HasKnownBlock = true;
};

/// \p Carried has the kernels that a facts file gave launches in their own file.
std::string obstacleOf(const LaunchSite &Site, const KernelDecision *Kernel,
                       const StringSet<> &Carried) {
  if (!Site.Obstacle.empty())
    return Site.Obstacle == DefinedElsewhere && Carried.contains(Site.Kernel) ? "" : Site.Obstacle;
  if (!Kernel)
    return "its kernel is compiled without trials";
  // The user has chosen that.
  return Kernel->WhyNoVariants.Why == Ground::NotRecorded ? "" : Kernel->WhyNoVariants.text();
}

} // namespace

Reach reachOf(ArrayRef<const BuildReport *> Builds) {
  StringSet<> Carried;
  for (const BuildReport *Build : Builds)
    for (const std::vector<ModuleDecisions> &Architectures : Build->Sources)
      for (const LaunchSite &Site : Architectures.front().GivenSites)
        Carried.insert(Site.Kernel);
  Reach Result;
  std::map<std::string, uint64_t> Counts;
  for (const BuildReport *Build : Builds) {
    StringMap<const KernelDecision *> Kernels;
    for (const std::vector<ModuleDecisions> &Architectures : Build->Sources)
      for (const KernelDecision &Kernel : Architectures.front().Kernels)
        Kernels[Kernel.Name] = &Kernel;
    std::map<std::tuple<StringRef, uint64_t, StringRef>, Standing> Places;
    for (const LaunchSite &Site : concat<const LaunchSite>(Build->Sites, Build->Unread)) {
      // A facts file's launches have no line.
      if (Site.Line == 0)
        continue;
      Standing &V = Places[{Site.File, Site.Line, Site.IsGuessed ? StringRef() : Site.Kernel}];
      if (V.Obstacle.empty())
        V.Obstacle = obstacleOf(Site, Kernels.lookup(Site.Kernel), Carried);
      V.HasKnownBlock &= all_of(Site.Launches, [](const Launch &L) { return isExact(L.Block); });
    }
    for (const Standing &V : make_second_range(Places)) {
      ++Result.Sites;
      ++(V.Obstacle.empty() ? Result.Understood : Counts[V.Obstacle]);
      Result.WithKnownBlock += V.Obstacle.empty() && V.HasKnownBlock ? 1 : 0;
    }
  }
  Result.Reasons.assign(Counts.begin(), Counts.end());
  sort(Result.Reasons, [](const auto &A, const auto &B) {
    return std::tie(B.second, A.first) < std::tie(A.second, B.first);
  });
  return Result;
}

json::Value toJSON(const Reach &R) {
  json::Array Reasons;
  for (const auto &[Why, Sites] : R.Reasons)
    Reasons.push_back(json::Object{{"why", Why}, {"sites", Sites}});
  return json::Object{{"sites", R.Sites},
                      {"understood", R.Understood},
                      {"known_block", R.WithKnownBlock},
                      {"reasons", std::move(Reasons)}};
}

std::vector<std::string> describe(const Reach &R) {
  if (R.Sites == 0)
    return {};
  std::vector<std::string> Lines{
      formatv("Launch sites: {0} of {1} understood ({2}%), {3} of them with a known block.",
              R.Understood, R.Sites, 100 * R.Understood / R.Sites, R.WithKnownBlock)};
  for (const auto &[Why, Sites] : R.Reasons)
    Lines.push_back(formatv("{0,6} not understood: {1}", Sites, Why));
  return Lines;
}

} // namespace gridfold
