#include "gridfold/Model/VariantPlan.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {
namespace {

/// Each variant adds a copy of the kernel. Another block shape is worth more than other arguments.
constexpr size_t MaxVariantsByArguments = 2;

struct Group {
  Launch Hull;
  size_t Position;
  size_t Members = 1;
};

std::vector<Group> groupBy(ArrayRef<Launch> Launches, auto KeyOf) {
  std::vector<Group> Groups;
  for (const Launch &L : Launches) {
    const auto It = find_if(Groups, [&](const Group &G) { return KeyOf(G.Hull) == KeyOf(L); });
    if (It == Groups.end())
      Groups.push_back({L, Groups.size()});
    else
      *It = {It->Hull.join(L), It->Position, It->Members + 1};
  }
  return Groups;
}

auto blockAndConstants(const Launch &L) {
  return std::pair(L.Block, filter_to_vector(L.Arguments, std::mem_fn(&ArgumentFact::isExact)));
}

std::string violationOf(const Launch &L, const LaunchBounds &Declared) {
  const uint32_t Fewest = volume(
      {std::max(L.Block[0].Min, 1U), std::max(L.Block[1].Min, 1U), std::max(L.Block[2].Min, 1U)});
  if (Fewest > Declared.Flat.Max)
    return formatv("{0}{1} threads in a block, but its bound is {2}",
                   isExact(L.Block) ? "" : "at least ", Fewest, Declared.Flat.Max);
  if (const uint32_t Most = volume(maxima(L.Block)); Most < Declared.Flat.Min && Most != 0)
    return formatv("{0} threads in a block, but it is declared to have at least {1}", Most,
                   Declared.Flat.Min);
  for (unsigned D = 0; D < NumDims; ++D) {
    if (Declared.Shape[D].isExact() && !L.Block[D].contains(Declared.Shape[D].Min))
      return formatv("a block size of {0} in {1}, but it requires {2}", L.Block[D].Min, "xyz"[D],
                     Declared.Shape[D].Min);
    if (L.Grid[D].Min > Declared.Groups[D].Max)
      return formatv("{0} blocks in {1}, but its bound is {2}", L.Grid[D].Min, "xyz"[D],
                     Declared.Groups[D].Max);
  }
  return "";
}

} // namespace

std::vector<Launch> planVariants(ArrayRef<Launch> Launches) {
  const SmallVector<Launch, 0> Valid = filter_to_vector<0>(
      Launches, [](const Launch &L) { return L.bounds().tightened().has_value(); });
  std::vector<Group> Groups = groupBy(Valid, blockAndConstants);
  if (Groups.size() > MaxVariantsByArguments)
    Groups = groupBy(Valid, [](const Launch &L) { return L.Block; });

  // The most common shapes keep their own variants, and the rest share one.
  sort(Groups, [](const Group &A, const Group &B) {
    return std::tuple(isExact(A.Hull.Block), A.Members, B.Position) >
           std::tuple(isExact(B.Hull.Block), B.Members, A.Position);
  });
  for (; Groups.size() > MaxVariants; Groups.pop_back())
    Groups[MaxVariants - 1].Hull = Groups[MaxVariants - 1].Hull.join(Groups.back().Hull);

  std::vector<Launch> Guards;
  for (const Group &G : Groups)
    if (!is_contained(Guards, G.Hull))
      Guards.insert(find_if(Guards, [&](const Launch &Wider) { return Wider.contains(G.Hull); }),
                    G.Hull);
  return Guards;
}

Launch withUsualRanges(Launch Guard, ArrayRef<uint64_t> Integers) {
  constexpr uint32_t MaxInt = std::numeric_limits<int32_t>::max();
  constexpr uint32_t MaxRows = std::numeric_limits<uint16_t>::max();
  for (unsigned D = 0; D < NumDims; ++D) {
    const uint32_t Limit = D == 0 ? MaxInt / Guard.bounds().Shape[0].Max : MaxRows;
    if (Guard.Grid[D].Max == MaxU32 && Guard.Grid[D].Min <= Limit)
      Guard.Grid[D].Max = Limit;
  }
  for (uint64_t Index : Integers)
    if (none_of(Guard.Arguments, [&](const ArgumentFact &A) { return A.Index == Index; }))
      Guard.Arguments.push_back({Index, sizeof(int32_t), 0, MaxInt});
  sort(Guard.Arguments,
       [](const ArgumentFact &A, const ArgumentFact &B) { return A.Index < B.Index; });
  return Guard;
}

std::optional<Launch> weaken(Launch Guard) {
  if (!Guard.Arguments.empty())
    Guard.Arguments.clear();
  else if (Guard.Grid != Launch().Grid)
    Guard.Grid = Launch().Grid;
  else
    return std::nullopt;
  return Guard;
}

std::string describeViolation(const LaunchSite &Site, const LaunchBounds &Declared) {
  if (!Site.IsCertain || Site.Launches.empty() ||
      any_of(Site.Launches, [&](const Launch &L) { return violationOf(L, Declared).empty(); }))
    return "";
  return violationOf(Site.Launches.front(), Declared);
}

} // namespace gridfold
