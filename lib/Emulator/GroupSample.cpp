#include "Run.h"

namespace gridfold {

GroupSample::GroupSample(const Dispatch &Launch) : Launch(Launch), Counts(groupCounts(Launch)) {
  Counts[0] = llvm::divideCeil(Counts[0], Launch.Bundle);
  Total = Wide{Counts[0]} * Counts[1] * Counts[2];
  Runs = std::min<Wide>(Total, Launch.MaxGroups == 0 ? UINT64_MAX : Launch.MaxGroups);
}

std::optional<GroupSample::Group> GroupSample::at(uint64_t Step) const {
  Step = Launch.Reversed ? size() - 1 - Step : Step;
  Wide Index = Step / Launch.Bundle;
  if (Runs != Total && Runs > 1) {
    // Even steps could all land in one column. The golden ratio spreads them within their shares.
    constexpr uint32_t Golden = 0x9E3779B9;
    const Wide Share = Index == Runs - 1 ? 0 : (Total - 1) / (Runs - 1);
    const uint32_t Fraction = static_cast<uint32_t>(Index) * Golden;
    Index = Index * (Total - 1) / (Runs - 1) + (Share * Fraction >> 32);
  }
  Group G{};
  for (unsigned D = 0; D < NumDims; ++D) {
    // A division of 128 bits takes as long as a small group does.
    const bool IsLast = Index < Counts[D];
    G.Id[D] = IsLast ? Index : Index % Counts[D];
    Index = IsLast ? 0 : Index / Counts[D];
    if (D == 0)
      G.Id[D] = uint64_t{G.Id[D]} * Launch.Bundle + Step % Launch.Bundle;
    if (uint64_t{G.Id[D]} * Launch.Block[D] >= Launch.Grid[D])
      return std::nullopt;
    G.Size[D] = std::min(Launch.Block[D], Launch.Grid[D] - G.Id[D] * Launch.Block[D]);
  }
  return G;
}

} // namespace gridfold
