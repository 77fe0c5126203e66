#include "gridfold/Launch/LaunchBounds.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace gridfold {

ClusterDims ClusterDims::join(const ClusterDims &Other) const {
  if (*this == Other || Other.State == Impossible)
    return *this;
  if (State == Impossible)
    return Other;
  auto IsClustered = [](Kind K) { return K == Fixed || K == Variable; };
  return {IsClustered(State) && IsClustered(Other.State) ? Variable : Unknown, {}};
}

ClusterDims ClusterDims::meet(const ClusterDims &Other) const {
  // Two values that overlap are always ordered.
  const ClusterDims Upper = join(Other);
  if (Upper == Other)
    return *this;
  return Upper == *this ? Other : bottom();
}

WavesRequest WavesRequest::join(const WavesRequest &Other) const {
  return {Present && Other.Present,
          {std::max(Waves.Min, Other.Waves.Min), std::max(Waves.Max, Other.Waves.Max)}};
}

WavesRequest WavesRequest::meet(const WavesRequest &Other) const {
  return {Present || Other.Present, Waves.meet(Other.Waves)};
}

LaunchBounds LaunchBounds::bottom() {
  constexpr Interval Empty = Interval::bottom();
  return {.Reached = false,
          .Uniform = true,
          .MayAddHiddenReads = true,
          .Flat = Empty,
          .Shape = {Empty, Empty, Empty},
          .Groups = {Empty, Empty, Empty},
          .Waves = WavesRequest::bottom(),
          .Clusters = ClusterDims::bottom()};
}

LaunchBounds LaunchBounds::join(const LaunchBounds &Other) const {
  LaunchBounds Result{.Reached = Reached || Other.Reached,
                      .Uniform = Uniform && Other.Uniform,
                      .MayAddHiddenReads = MayAddHiddenReads && Other.MayAddHiddenReads,
                      .Flat = Flat.join(Other.Flat),
                      .Waves = Waves.join(Other.Waves),
                      .Clusters = Clusters.join(Other.Clusters)};
  for (unsigned D = 0; D < NumDims; ++D) {
    Result.Shape[D] = Shape[D].join(Other.Shape[D]);
    Result.Groups[D] = Groups[D].join(Other.Groups[D]);
  }
  return Result;
}

LaunchBounds LaunchBounds::meet(const LaunchBounds &Other) const {
  if (!Reached || !Other.Reached)
    return bottom();
  LaunchBounds Result{.Uniform = Uniform || Other.Uniform,
                      .MayAddHiddenReads = MayAddHiddenReads || Other.MayAddHiddenReads,
                      .Flat = Flat.meet(Other.Flat),
                      .Waves = Waves.meet(Other.Waves),
                      .Clusters = Clusters.meet(Other.Clusters)};
  for (unsigned D = 0; D < NumDims; ++D) {
    Result.Shape[D] = Shape[D].meet(Other.Shape[D]);
    Result.Groups[D] = Groups[D].meet(Other.Groups[D]);
  }
  return Result;
}

std::optional<LaunchBounds> LaunchBounds::tightened() const {
  if (!Reached || Clusters.State == ClusterDims::Impossible ||
      std::ranges::any_of(Groups, &Interval::isEmpty))
    return std::nullopt;
  LaunchBounds Result = *this;
  for (unsigned D = 0; D < NumDims; ++D) {
    const Interval A = Result.Shape[(D + 1) % NumDims];
    const Interval B = Result.Shape[(D + 2) % NumDims];
    if (A.isEmpty() || B.isEmpty())
      return std::nullopt;
    Result.Shape[D] =
        Result.Shape[D].meet({divideCeil(Flat.Min, A.Max * B.Max), Flat.Max / A.Min / B.Min});
  }
  Result.Flat = Flat.meet({volume(minima(Result.Shape)), volume(maxima(Result.Shape))});
  if (Result.Flat.isEmpty() || Result.Shape.back().isEmpty())
    return std::nullopt;
  return Result;
}

std::string describeValues(uint64_t Min, uint64_t Max) {
  return Min == Max ? utostr(Min) : formatv("{0}..{1}", Min, Max).str();
}

std::string describeBox(const Dim3<Interval> &Box) {
  return join(map_range(Box,
                        [](Interval I) {
                          return I.Min <= 1 && I.Max == MaxU32 ? "?" : describeValues(I.Min, I.Max);
                        }),
              " x ");
}

std::string ClusterDims::describe() const {
  static constexpr std::array Names{"impossible", "none", "", "variable", "unknown"};
  return State == Fixed ? formatv("{0},{1},{2}", Shape[0], Shape[1], Shape[2]).str() : Names[State];
}

} // namespace gridfold
