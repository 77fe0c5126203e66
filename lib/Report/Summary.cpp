#include "gridfold/Report/Summary.h"

#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Launch/Refusal.h"
#include "gridfold/Launch/Widening.h"
#include "gridfold/Report/Table.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace gridfold {
namespace {

/// A smaller share of the work is within the error of the estimate.
constexpr double LeastGain = 0.02;
constexpr size_t TopKernels = 5;

struct Work {
  double Before = 0;
  double After = 0;

  void add(const Work &Other, double Times = 1) {
    Before += Times * Other.Before;
    After += Times * Other.After;
  }
  double ratio() const { return Before == 0 ? 1 : After / Before; }
  std::string change() const { return formatv("{0:P0}", std::abs(1 - ratio())); }
};

} // namespace

struct Summary::Totals {
  StringSet<> Names, WithVariant, Variants;
  bool IsRecorded = false;
  bool AwaitsLink = false;
  bool HasUnreadLaunches = false;
  Work Cost, Code, Compiled;
  /// Whether a launch is large enough for a wide variant depends on the GPU, so they count apart.
  Work CostIfWide;
  bool HasWide = false;
  /// Those that save most come first.
  std::vector<std::pair<std::string, Work>> Gains;
  /// How many kernels have no variant for each reason.
  std::map<std::string, uint64_t> Reasons;

  bool isWorthIt() const { return 1 - std::min(Cost.ratio(), CostIfWide.ratio()) >= LeastGain; }
  std::string nextStep() const;
};

bool Summary::add(const json::Value &Saved) {
  const json::Object *Report = Saved.getAsObject();
  const json::Array *Rows = Report ? Report->getArray("kernels") : nullptr;
  const json::Array *Waiting = Rows ? Report->getArray("deferred") : nullptr;
  if (!Waiting)
    return false;
  json::Path::Root Problem;
  Kernel *Last = nullptr;
  for (const json::Value &Row : *Rows) {
    Kernel::Version Own;
    std::string Processor, Figures, Why;
    json::ObjectMapper Fields(Row, Problem);
    if (!Fields || !Fields.map("name", Own.Name) || !Fields.map("processor", Processor) ||
        !Fields.map("before", Own.Before) || !Fields.map("after", Own.After) ||
        !Fields.map("figures", Figures) || !Fields.mapOptional("why_no_variants", Why) ||
        !Fields.mapOptional("recorded_launches", Own.Launches) ||
        !Fields.mapOptional("trial_instructions", Own.Tried))
      return false;
    // Each original is followed by its variants.
    if (!isVariantName(Own.Name))
      Last = &Kernels[{sourceName(Own.Name).str(), Processor}].emplace_back(
          Kernel{Figures == "output", {}, Why});
    if (!Last)
      return false;
    Last->Versions.push_back(std::move(Own));
  }
  if (const json::Array *Sites = Report->getArray("sites"))
    HasUnreadLaunches |= any_of(*Sites, [](const json::Value &Site) {
      return Site.getAsObject() && Site.getAsObject()->getString("obstacle") == DefinedElsewhere;
    });
  for (const json::Value &Row : *Waiting) {
    auto &[Name, Processor] = Deferred.emplace_back();
    json::ObjectMapper Fields(Row, Problem);
    if (!Fields || !Fields.map("kernel", Name) || !Fields.map("processor", Processor))
      return false;
  }
  return true;
}

Summary::Totals Summary::totals() const {
  Totals All;
  for (const std::vector<Kernel> &Copies : make_second_range(Kernels))
    for (const Kernel &Each : Copies)
      All.IsRecorded |= any_of(Each.Versions, std::mem_fn(&Kernel::Version::Launches));
  const auto IsLinked = [&](const auto &Key) {
    const auto Found = Kernels.find(Key);
    return Found != Kernels.end() && any_of(Found->second, std::mem_fn(&Kernel::IsFromOutput));
  };
  All.AwaitsLink = !all_of(Deferred, IsLinked);
  All.HasUnreadLaunches = HasUnreadLaunches;
  std::map<std::string, Work> ByName;
  std::map<std::string, std::string> Whys;
  for (const auto &[Key, Copies] : Kernels) {
    const std::string &Name = Key.first;
    All.Names.insert(Name);
    for (const Kernel &Each : Copies)
      All.Compiled.After += Each.Versions.front().Tried;
    // A link's report has the last word on what its files predicted.
    const auto Counted = to_vector(make_filter_range(make_pointer_range(Copies), [&](auto *Each) {
      return Each->IsFromOutput || !IsLinked(Key);
    }));
    for (const Kernel *Each : Counted) {
      const auto IsWide = [](const Kernel::Version &Own) { return isWideName(Own.Name); };
      const size_t Variants = Each->Versions.size() - 1 - count_if(Each->Versions, IsWide);
      Work Plain;
      Work Wide;
      Whys[Name] = StringRef(Each->WhyNoVariants).split(':').first;
      for (const Kernel::Version &Own : Each->Versions) {
        const bool IsVariant = isVariantName(Own.Name);
        if (IsVariant) {
          All.WithVariant.insert(Name);
          All.Variants.insert(withoutUnitTag(Own.Name));
        }
        All.Code.Before += IsVariant ? 0 : Own.Before.Instructions;
        All.Code.After += Own.After.Instructions;
        // Without a recording each kernel is launched once, and its variants share that launch.
        const double Launches = All.IsRecorded  ? Own.Launches
                                : Variants == 0 ? 1
                                                : static_cast<double>(IsVariant) / Variants;
        (IsWide(Own) ? Wide : Plain)
            .add({static_cast<double>(Own.Before.cost()), static_cast<double>(Own.After.cost())},
                 IsWide(Own) ? 1 : Launches / Counted.size());
      }
      ByName[Name].add(Plain);
      All.CostIfWide.add({Plain.Before, Plain.Before * std::min(Plain.ratio(), Wide.ratio())});
      All.HasWide |= Wide.Before != 0;
    }
  }
  All.Compiled.add({All.Code.Before, All.Code.Before});
  for (const auto &[Name, Own] : ByName) {
    All.Cost.add(Own);
    if (Own.After < Own.Before)
      All.Gains.emplace_back(Name, Own);
    if (!All.WithVariant.contains(Name) && !Whys[Name].empty())
      ++All.Reasons[Whys[Name]];
  }
  sort(All.Gains, [](const auto &A, const auto &B) {
    return std::pair(A.second.After - A.second.Before, StringRef(A.first)) <
           std::pair(B.second.After - B.second.Before, StringRef(B.first));
  });
  All.Gains.resize(std::min(All.Gains.size(), TopKernels));
  return All;
}

std::string Summary::Totals::nextStep() const {
  if (AwaitsLink)
    return "put `gridfold cc` in front of the link too, which makes most variants of -fgpu-rdc.";
  const auto Has = [&](Ground Why) { return Reasons.contains(Refusal(Why).text()); };
  if (!isWorthIt() &&
      (Has(Ground::NotLaunched) || Has(Ground::OnlyAddressTaken) || HasUnreadLaunches))
    return "some kernels may be launched from other files. Find those launches with `gridfold "
           "survey -p BUILD --facts-out FILE`, and give that file to `gridfold cc --facts`.";
  if (isWorthIt())
    return "time it on your GPU with `gridfold time -- PROGRAM`.";
  return IsRecorded ? "build without gridfold."
                    : "see whether the real launches gain more. Note them with `gridfold record -o "
                      "FILE -- PROGRAM`, and give that file to `gridfold cc --facts`.";
}

std::vector<std::string> Summary::lines() const {
  if (Kernels.empty())
    return {};
  const Totals All = totals();
  std::vector<std::string> Lines{
      formatv("Kernels: {0}, of which {1} with a variant. Variants: {2}.", All.Names.size(),
              All.WithVariant.size(), All.Variants.size())};
  const StringRef Basis = All.IsRecorded ? "the recorded launches" : "one launch of each kernel";
  Lines.push_back(All.isWorthIt()
                      ? formatv("Executed work: about {0} less, estimated for {1} and not timed.",
                                All.Cost.change(), Basis)
                            .str()
                      : formatv("Executed work: under {0:P0} less, estimated for {1}. gridfold is "
                                "not worth it for this build.",
                                LeastGain, Basis)
                            .str());
  const StringMap<std::string> Short =
      shortNames(map_to_vector(All.Gains, [](const auto &Gain) { return StringRef(Gain.first); }));
  for (const auto &[Name, Own] : All.Gains)
    Lines.push_back(formatv("  {0,3} less work in {1}", Own.change(), Short.lookup(Name)));
  if (All.HasWide)
    Lines.push_back(
        formatv("Where launches are large enough for the wide variants: about {0} less.",
                All.CostIfWide.change()));
  Lines.push_back(
      formatv("GPU code: {0} {1}.", All.Code.change(), All.Code.ratio() < 1 ? "less" : "more"));
  Lines.push_back(
      formatv("Compile time: the compiler generates {0} more GPU code, trials included.",
              All.Compiled.change()));
  if (const auto Most = max_element(All.Reasons, less_second()); Most != All.Reasons.end())
    Lines.push_back(formatv("The commonest reason for no variant, in {0} of the kernels: {1}.",
                            Most->second, printable(Most->first)));
  Lines.push_back("Next: " + All.nextStep());
  return Lines;
}

json::Value Summary::toJSON() const {
  const Totals All = totals();
  json::Array Top;
  for (const auto &[Name, Own] : All.Gains)
    Top.push_back(json::Object{{"name", Name}, {"work_ratio", Own.ratio()}});
  return json::Object{{"kernels", All.Names.size()},
                      {"kernels_with_variant", All.WithVariant.size()},
                      {"variants", All.Variants.size()},
                      {"work_ratio", All.Cost.ratio()},
                      {"code_ratio", All.Code.ratio()},
                      {"recorded", All.IsRecorded},
                      {"worth_it", All.isWorthIt()},
                      {"top", std::move(Top)},
                      {"next", All.nextStep()},
                      {"compiled_ratio", All.Compiled.ratio()},
                      {"wide_work_ratio", All.CostIfWide.ratio()}};
}

} // namespace gridfold
