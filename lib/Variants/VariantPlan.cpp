#include "gridfold/Variants/VariantPlan.h"

#include "gridfold/Launch/Widening.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {
namespace {

/// Each variant adds a copy of the kernel. Another block shape is worth more than other arguments.
constexpr size_t MaxVariantsByArguments = 2;

/// Nearly every launch has no more work-items in x than this, and no larger size or offset. An
/// index below it, scaled to an element of up to 16 bytes, fits in 32 bits.
constexpr uint64_t UsualSize = uint64_t{1} << 28;

uint32_t usualGroups(const Launch &L, unsigned Dim) {
  const LaunchBounds Bounds = L.bounds();
  const uint32_t Fitting = UsualSize / std::clamp(Bounds.Shape[Dim].Max, 1U, Bounds.Flat.Max);
  return Dim == 0 ? Fitting : std::min<uint32_t>(Fitting, UINT16_MAX);
}

struct Group {
  Launch Hull;
  size_t Position;
  uint64_t Members;
};

void addTo(std::vector<Group> &Groups, const Launch &L, uint64_t Count, auto KeyOf) {
  const auto It = find_if(Groups, [&](const Group &G) { return KeyOf(G.Hull) == KeyOf(L); });
  if (It == Groups.end())
    Groups.push_back({L, Groups.size(), Count});
  else
    *It = {It->Hull.join(L), It->Position, SaturatingAdd(It->Members, Count)};
}

std::vector<Group> groupBy(ArrayRef<Launch> Launches, auto KeyOf, size_t Enough = SIZE_MAX) {
  std::vector<Group> Groups;
  for (const Launch &L : Launches)
    if (Groups.size() < Enough)
      addTo(Groups, L, 1, KeyOf);
  return Groups;
}

auto blockAndConstants(const Launch &L) {
  return std::pair(L.Block,
                   to_vector(make_filter_range(L.Arguments, std::mem_fn(&ArgumentFact::isExact))));
}

/// As the launches of a kernel do that might have been a template on that argument.
bool differInOneValue(ArrayRef<Group> Groups) {
  Launch All = Groups.empty() ? Launch() : Groups.front().Hull;
  for (const Group &G : Groups)
    All = All.join(G.Hull);
  const size_t Shared = blockAndConstants(All).second.size();
  return all_of(Groups, [&](const Group &G) {
    return G.Hull.Block == All.Block && blockAndConstants(G.Hull).second.size() == Shared + 1;
  });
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

static std::vector<Launch> planUncounted(ArrayRef<Launch> Launches, size_t Room) {
  const SmallVector<Launch, 0> Valid(make_filter_range(Launches, [](const Launch &L) {
    return L.bounds().tightened() && all_of(seq(NumDims), [&](unsigned D) {
             return uint64_t{L.Grid[D].Min} * L.Block[D].Min <= MaxU32;
           });
  }));
  std::vector<Group> Groups = groupBy(Valid, blockAndConstants, MaxVariants + 1);
  if (Groups.size() > std::max(differInOneValue(Groups) ? Room : 0, MaxVariantsByArguments))
    Groups = groupBy(Valid, [](const Launch &L) { return L.Block; });

  // The most common shapes keep their own variants, and the rest share one.
  sort(Groups, [](const Group &A, const Group &B) {
    return std::tuple(isExact(A.Hull.Block), A.Members, B.Position) >
           std::tuple(isExact(B.Hull.Block), B.Members, A.Position);
  });
  for (; Groups.size() > Room; Groups.pop_back())
    Groups[Room - 1].Hull = Groups[Room - 1].Hull.join(Groups.back().Hull);

  const auto Hulls = map_range(Groups, std::mem_fn(&Group::Hull));
  return {Hulls.begin(), Hulls.end()};
}

/// What varied in a run may vary further in the next. A fact that says nothing still keeps
/// withUsualRanges from assuming what the run has shown to be false.
static Launch withoutVarying(Launch L) {
  for (unsigned D = 0; D < NumDims; ++D) {
    if (!L.Block[D].isExact())
      L.Block[D] = {1, std::min(bit_ceil(std::min(L.Block[D].Max, MaxFlatSize)), MaxFlatSize)};
    if (!L.Grid[D].isExact())
      L.Grid[D] = L.Grid[D].Max <= usualGroups(L, D) ? Interval() : Interval{1, MaxU32 - 1};
  }
  erase_if(L.Arguments, [](const ArgumentFact &A) {
    return !A.isExact() && A.Max <= UsualSize && A.Covered == Coverage::None;
  });
  for (ArgumentFact &A : L.Arguments) {
    if (A.isExact())
      continue;
    A.Min = 0;
    A.Max = A.Max <= UsualSize ? UsualSize : maxUIntN(A.Bytes * 8);
  }
  return L;
}

static std::vector<Launch> planCounted(ArrayRef<const LaunchSite *> Sites) {
  // A case or a shape that is rarer than one launch in this many gets no variant of its own.
  constexpr uint64_t RareCase = 3;
  constexpr uint64_t RareShape = 50;
  std::vector<Group> Shapes;
  uint64_t Total = 0;
  for (const LaunchSite *Site : Sites) {
    Total = SaturatingAdd(Total, Site->Count);
    addTo(Shapes, Site->Launches.front(), Site->Count, [](const Launch &L) { return L.Block; });
  }
  std::vector<Group> Wanted;
  for (const Group &Shape : Shapes) {
    // Sizes that are common by themselves stay constant. Whatever else varies is left general.
    std::vector<Group> Cases;
    for (const LaunchSite *Site : Sites)
      if (Site->Launches.front().Block == Shape.Hull.Block)
        addTo(Cases, Site->Launches.front(), Site->Count, [](const Launch &L) { return L.Grid; });
    std::vector<Group> Rest;
    for (const Group &Case : Cases) {
      if (isExact(Case.Hull.Grid) && Case.Members > Total / RareCase)
        Wanted.push_back({Case.Hull, Wanted.size(), Case.Members});
      else
        addTo(Rest, Case.Hull, Case.Members, [](const Launch &) { return 0; });
    }
    if (!Rest.empty() && Rest.front().Members > Total / RareShape)
      Wanted.push_back({Shape.Hull, Wanted.size(), Rest.front().Members});
  }
  sort(Wanted, [](const Group &A, const Group &B) {
    return std::pair(A.Members, B.Position) > std::pair(B.Members, A.Position);
  });
  std::vector<Launch> Guards;
  for (const Group &G : ArrayRef(Wanted).take_front(MaxVariants))
    Guards.push_back(withoutVarying(G.Hull));
  return Guards;
}

std::vector<Launch> planVariants(ArrayRef<LaunchSite> Sites) {
  std::vector<const LaunchSite *> Counted;
  std::vector<Launch> Uncounted;
  for (const LaunchSite &Site : Sites) {
    if (Site.Count != 0 && Site.Launches.size() == 1)
      Counted.push_back(&Site);
    else
      append_range(Uncounted, Site.Launches);
  }
  std::vector<Launch> Wanted = planCounted(Counted);
  // A run with other inputs still gets what the host code shows.
  if (Wanted.size() < MaxVariants)
    append_range(Wanted, planUncounted(Uncounted, MaxVariants - Wanted.size()));
  std::vector<Launch> Guards;
  for (Launch &Guard : Wanted) {
    // Constants say all that the relation would.
    for (ArgumentFact &A : Guard.Arguments)
      if (A.isExact() && Guard.Grid[0].isExact() && Guard.Block[0].isExact())
        A.Covered = Coverage::None;
    if (!is_contained(Guards, Guard))
      Guards.insert(find_if(Guards, [&](const Launch &Wider) { return Wider.contains(Guard); }),
                    Guard);
  }
  return Guards;
}

bool addWidest(std::vector<Launch> &Guards, ArrayRef<LaunchSite> Sites) {
  if (Guards.size() < 2 || any_of(Sites, std::mem_fn(&LaunchSite::Count)))
    return false;
  Launch Widest = Guards.back();
  for (const Launch &Guard : Guards)
    Widest = Widest.join(Guard);
  if (Widest != Guards.back())
    Guards.push_back(std::move(Widest));
  return true;
}

uint64_t largestFactor(const Launch &Guard) {
  constexpr uint64_t FewUnits = 4;
  const uint64_t Threads = uint64_t{volume(maxima(Guard.Grid))} * volume(maxima(Guard.Block));
  return bit_floor(std::min(Threads / (FewUnits * Widening::ThreadsPerUnit), Widening::MaxFactor));
}

std::vector<WidePlan> planWide(ArrayRef<Launch> Guards, Refusal &WhyNone) {
  constexpr size_t MaxWide = 2;
  std::vector<WidePlan> Plans;
  WhyNone = Ground::WideBlock;
  for (auto [Index, Given] : enumerate(Guards)) {
    Launch Guard = Given;
    // Most blocks of one dimension have this size.
    constexpr uint32_t UsualBlock = 256;
    if (Guard.Block[0].contains(UsualBlock) && Guard.Block[1].Max == 1 && Guard.Block[2].Max == 1)
      Guard.Block[0] = Interval::exactly(UsualBlock);
    if (!isExact(Guard.Block) || !Widening::of(minima(Guard.Block), 2))
      continue;
    // The runtime must still refuse what it would refuse to the original.
    for (unsigned D = 0; D < NumDims; ++D)
      Guard.Grid[D] = Guard.Grid[D].meet({1, usualGroups(Guard, D)});
    WhyNone = Ground::WideSmallGrid;
    if (largestFactor(Guard) < 2 || !Guard.bounds().tightened())
      continue;
    const auto Same =
        find_if(Plans, [&](const WidePlan &P) { return P.Guard.Block == Guard.Block; });
    if (Same != Plans.end())
      *Same = {Index, Same->Guard.join(Guard)};
    else if (Plans.size() < MaxWide)
      Plans.push_back({Index, Guard});
  }
  if (!Plans.empty())
    WhyNone = {};
  return Plans;
}

static Launch withUsualRanges(Launch Guard, const RangeUses &Uses) {
  for (unsigned D = Uses.Dimensions; D < NumDims; ++D)
    for (Interval *Size : {&Guard.Block[D], &Guard.Grid[D]})
      if (*Size == Interval())
        *Size = Interval::exactly(1);
  for (unsigned D = 0; D < NumDims; ++D)
    if (Guard.Grid[D].Max == MaxU32 && Guard.Grid[D].Min <= usualGroups(Guard, D))
      Guard.Grid[D] = {std::max(Guard.Grid[D].Min, 1U), usualGroups(Guard, D)};
  for (const ArgumentFact &Size : Uses.Sizes) {
    const auto Known = find_if(Guard.Arguments, [&](const ArgumentFact &A) {
      return A.place() == Size.place() || A.holds(Size);
    });
    if (Known == Guard.Arguments.end())
      Guard.Arguments.push_back({Size.Index, Size.Bytes, 0, UsualSize, Coverage::None, Size.Field});
    // Host code that shows only a sign or a type has said nothing about how large a value is.
    else if (Known->Min <= UsualSize &&
             (Known->Covered != Coverage::None ||
              (Known->Max > UsualSize && Known->Max != maxUIntN(Known->Bytes * 8))))
      Known->Max = std::min(Known->Max, UsualSize);
  }
  Guard.sortArguments();
  return Guard;
}

/// The rest of a recorded word may be padding, which is another in each build.
static void trimToReads(ArgumentFact &A, ArrayRef<ArgumentFact> Reads) {
  const uint64_t Start = A.Field.value_or(0);
  uint64_t End = 0;
  for (const ArgumentFact &Read : Reads)
    if (A.holds(Read) || Read.holds(A))
      End = std::max(End, Read.Field.value_or(0) + Read.Bytes - Start);
  if (End == 0 || !A.isExact())
    return;
  A.Bytes = std::min(A.Bytes, bit_ceil(End));
  A.Min = A.Max &= maxUIntN(A.Bytes * 8);
}

std::vector<GuardToTry> guardsWithin(const Launch &Guard, const KernelFigures &Original) {
  // A block of this size has all the registers that a work-item can have.
  constexpr uint64_t SmallBlock = 256;
  const uint64_t Threads =
      std::min<uint64_t>(Guard.bounds().tightened()->Flat.Max, Original.MaxBlockSize);
  std::vector<GuardToTry> Guards;
  for (const uint64_t Bound : {2 * SmallBlock, SmallBlock}) {
    Launch Bounded = Guard;
    Bounded.MaxThreads = Bound;
    if (Original.VgprSpills != 0 && !isExact(Guard.Block) && Bound < Threads &&
        Bounded.bounds().tightened())
      Guards.push_back({Bounded, false, /*BoundsBlock=*/true, /*IsForSpills=*/!Guards.empty()});
  }
  Guards.push_back({Guard});
  return Guards;
}

std::vector<GuardToTry> guardsToTry(Launch Plain, RangeUses Uses, const KernelFigures &Original,
                                    bool IsPortable) {
  // SPIR-V passes structures in another way.
  if (IsPortable) {
    Uses.Fields.clear();
    erase_if(Uses.Sizes, [](const ArgumentFact &A) { return A.Field.has_value(); });
  }
  erase_if(Plain.Arguments, [&](const ArgumentFact &A) {
    return is_contained(Uses.Unused, A.Index) ||
           (A.Field && none_of(Uses.Fields, [&](const ArgumentFact &Read) {
              return A.holds(Read) || Read.holds(A);
            }));
  });
  for (ArgumentFact &A : Plain.Arguments)
    trimToReads(A, Uses.Fields);
  std::vector<GuardToTry> Guards = guardsWithin(Plain, Original);
  Guards.resize(std::max<size_t>(1, Guards.size() - 1));
  for (GuardToTry &Each : Guards) {
    Each.Guard = withUsualRanges(Each.Guard, Uses);
    Each.AsksHost = !IsPortable;
  }
  // One more says less: nothing of the arguments, or else of the grid, or else only what was read.
  const Launch Planned = Plain;
  if (Plain.Arguments.empty())
    Plain.Grid = Launch().Grid;
  Plain.Arguments.clear();
  if (Plain != Planned) {
    GuardToTry Weaker = Guards.front();
    Plain.MaxThreads = Weaker.Guard.MaxThreads;
    Weaker.Guard = withUsualRanges(Plain, Uses);
    Guards.push_back(std::move(Weaker));
  } else if (Plain != Launch()) {
    Guards.push_back({Plain});
  }
  return Guards;
}

std::string describeViolation(const LaunchSite &Site, const LaunchBounds &Declared) {
  if (!Site.IsCertain || Site.Launches.empty() ||
      any_of(Site.Launches, [&](const Launch &L) { return violationOf(L, Declared).empty(); }))
    return "";
  return violationOf(Site.Launches.front(), Declared);
}

} // namespace gridfold
