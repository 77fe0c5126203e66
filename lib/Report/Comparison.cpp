#include "gridfold/Report/Comparison.h"

#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Variants/Choice.h"

#include <map>

using namespace llvm;

namespace gridfold {
namespace {

bool isBetter(const KernelFigures &Before, const KernelFigures &After) {
  auto Costs = [](const KernelFigures &K) {
    return std::array{K.Instructions,
                      K.WeightedInstructions,
                      K.spills(),
                      K.ScratchBytes,
                      K.LdsBytes,
                      K.Vgprs,
                      K.Sgprs,
                      K.ArgumentBytes,
                      uint64_t{K.Services.size()}};
  };
  return After.Occupancy > Before.Occupancy ||
         !std::ranges::equal(Costs(Before), Costs(After), std::less_equal<>());
}

bool hasOneProcessor(ArrayRef<KernelFigures> Kernels) {
  return all_equal(map_range(Kernels, [](const KernelFigures &K) { return K.Processor; }));
}

} // namespace

StringRef verdictName(Verdict V) {
  static constexpr std::array Names{"same",   "better", "worse",  "larger",
                                    "traded", "added",  "removed"};
  return Names[static_cast<size_t>(V)];
}

ComparedKernel compareKernel(std::optional<KernelFigures> Before,
                             std::optional<KernelFigures> After) {
  if (!Before || !After)
    return {Before, After, After ? Verdict::Added : Verdict::Removed, ""};
  // The back end's occupancy assumes the largest block. A launch that both allow is the fair test.
  const uint64_t BlockSize = std::min(Before->BlockSize, After->BlockSize);
  const KernelFigures Old = atBlockSize(*Before, BlockSize);
  const KernelFigures New = atBlockSize(*After, BlockSize);
  const std::string Why = whyWorse(Old, New).text();
  // A variant is in the file because its trial, which had the weights, found that it pays.
  if (Why.empty() && New.cost() == 0 && New.Occupancy < Old.Occupancy && !isVariantName(New.Name))
    return {Old, New, Verdict::Traded,
            Refusal(Ground::Occupancy, Old.Occupancy, New.Occupancy).text()};
  if (Why.empty())
    return {Old, New, isBetter(Old, New) ? Verdict::Better : Verdict::Same, ""};
  KernelFigures SameLength = New;
  SameLength.Instructions = Old.Instructions;
  return {Old, New, whyWorse(Old, SameLength).empty() ? Verdict::Larger : Verdict::Worse, Why};
}

Comparison compareKernels(ArrayRef<KernelFigures> Before, ArrayRef<KernelFigures> After) {
  const bool IgnoreProcessor = hasOneProcessor(Before) && hasOneProcessor(After);
  using Key = std::pair<StringRef, StringRef>;
  auto KeyOf = [&](const KernelFigures &K) {
    return Key{sourceName(K.Name), IgnoreProcessor ? StringRef() : K.Processor};
  };
  // One program can hold several kernels of one name, from different translation units. They pair
  // up in order, and a variant goes with the original that comes before it.
  struct Candidates {
    SmallVector<const KernelFigures *, 1> Originals;
    size_t Used = 0;
  };
  std::map<Key, Candidates> Old;
  for (const KernelFigures &K : Before)
    if (!isVariantName(K.Name))
      Old[KeyOf(K)].Originals.push_back(&K);
  std::multimap<std::pair<Key, StringRef>, const KernelFigures *> OldVariants;
  for (const KernelFigures &K : Before)
    if (isVariantName(K.Name))
      OldVariants.emplace(std::pair{KeyOf(K), StringRef(K.Name)}, &K);

  Comparison Rows;
  SmallPtrSet<const KernelFigures *, 32> Paired;
  for (const KernelFigures &K : After) {
    auto &[Originals, Used] = Old[KeyOf(K)];
    const KernelFigures *Partner = nullptr;
    if (!isVariantName(K.Name)) {
      if (Used < Originals.size())
        Partner = Originals[Used++];
    } else if (auto Same = OldVariants.extract({KeyOf(K), K.Name})) {
      Partner = Same.mapped();
    } else if (!Originals.empty()) {
      Partner = Originals[std::max<size_t>(Used, 1) - 1];
    }
    Paired.insert(Partner);
    Rows.push_back(compareKernel(Partner ? std::optional(*Partner) : std::nullopt, K));
  }
  for (const KernelFigures &K : Before)
    if (!Paired.contains(&K))
      Rows.push_back(compareKernel(K, std::nullopt));

  // Keep each variant next to its original.
  std::map<Key, size_t> Position;
  for (const ComparedKernel &Row : Rows)
    Position.try_emplace(KeyOf(Row.latest()), Position.size());
  std::vector<std::pair<size_t, size_t>> Order;
  for (const auto &[Index, Row] : enumerate(Rows))
    Order.emplace_back(Position[KeyOf(Row.latest())], Index);
  sort(Order);
  Comparison Sorted;
  for (size_t Index : make_second_range(Order))
    Sorted.push_back(std::move(Rows[Index]));
  return Sorted;
}

} // namespace gridfold
