/// \file
/// What the two engines share while a launch runs: its blocks, its end, and the host's services.
#pragma once

#include "gridfold/Emulator/Engine.h"

namespace gridfold {

/// Runs \p Body on this thread. If that crashes, takes too long or is abandoned, \p Result says so.
/// Nothing on the stack is destroyed then.
void runGuarded(double Seconds, RunResult &Result, llvm::function_ref<void()> Body);
/// These three are for the body.
RunResult &currentRun();
[[noreturn]] void abandonRun(RunResult::Kind Kind, const llvm::Twine &Why);
void noteFault(const char *What);

inline void locateFindings(RunResult &Result, llvm::function_ref<SourceLine(const void *)> LineOf) {
  for (Finding &Each : llvm::concat<Finding>(Result.Findings, Result.UnwrittenReads)) {
    Each.At = LineOf(Each.Site);
    Each.Other = Each.OtherSite ? LineOf(Each.OtherSite) : SourceLine();
  }
}

void *emptyHostcallBuffer();
void serveHostcall();

inline Dim3<uint32_t> groupCounts(const Dispatch &Launch) {
  Dim3<uint32_t> Counts{};
  for (unsigned D = 0; D < NumDims; ++D)
    Counts[D] = llvm::divideCeil(Launch.Grid[D], Launch.Block[D]);
  return Counts;
}

/// The groups of a launch that are to run, in their order.
class GroupSample {
public:
  struct Group {
    Dim3<uint32_t> Id, Size;
  };
  explicit GroupSample(const Dispatch &Launch);
  uint64_t size() const { return Runs * Launch.Bundle; }
  bool isPartial() const { return Runs != Total; }
  /// Nothing past the end of a row.
  std::optional<Group> at(uint64_t Step) const;

private:
  using Wide = unsigned __int128;
  Wide Total;
  const Dispatch &Launch;
  uint64_t Runs;
  Dim3<uint32_t> Counts;
};

/// For machine code, the upper words of the addresses that are not this process's. A GPU has the
/// first two as well.
enum class Aperture : uint32_t {
  Lds = 0x10000,
  Scratch = 0x20000,
  Arguments = 0x30000,
  Packet = 0x40000,
  /// The code object of the build that is not the program's own.
  Image = 0x50000,
  /// What the runtime would set up, but the stand-in does not have.
  Service = 0x60000,
  /// Past the end of a buffer resource.
  Dropped = 0x70000,
};
constexpr uint64_t addressIn(Aperture Of) { return static_cast<uint64_t>(Of) << 32; }
constexpr bool isInAperture(uint64_t Address) { return Address >= addressIn(Aperture::Lds); }

} // namespace gridfold
