#include "gridfold/Emulator/CompareRuns.h"

#include "gridfold/Compat/LLVM.h"
#include "gridfold/Emulator/DeviceMemory.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;

namespace gridfold {
namespace {

template <typename T> T readAt(ArrayRef<uint8_t> Bytes, size_t Offset) {
  T Value;
  std::memcpy(&Value, &Bytes[alignDown(Offset, sizeof(T))], sizeof(T));
  return Value;
}

/// A small integer looks like a subnormal number, which is why those must be equal.
template <typename T> bool areClose(T A, T B, double Tolerance) {
  // Which sign an operation gives a NaN is not specified. Any other NaN may be a negative integer.
  auto IsDefaultNaN = [](T V) {
    return bit_cast<std::array<char, sizeof(T)>>(std::abs(V)) ==
           bit_cast<std::array<char, sizeof(T)>>(std::numeric_limits<T>::quiet_NaN());
  };
  if (IsDefaultNaN(A) && IsDefaultNaN(B))
    return true;
  return std::isnormal(A) && std::isnormal(B) &&
         std::abs(A - B) <= Tolerance * std::max(std::abs(A), std::abs(B));
}

struct Difference {
  std::string First;
  bool IsWithinTolerance = false;
};

Difference compareMemory(bool HasLooseMath) {
  Difference Result;
  DeviceMemory::get().forEachDifference([&](ArrayRef<uint8_t> Now, ArrayRef<uint8_t> Stock) {
    for (size_t Offset = 0; Offset < Now.size() && Result.First.empty();
         Offset += sizeof(uint32_t)) {
      const auto Ours = readAt<uint32_t>(Now, Offset);
      const auto Theirs = readAt<uint32_t>(Stock, Offset);
      if (Ours == Theirs)
        continue;
      if (HasLooseMath &&
          (areClose(bit_cast<float>(Ours), bit_cast<float>(Theirs), FloatTolerance) ||
           areClose(readAt<double>(Now, Offset), readAt<double>(Stock, Offset), DoubleTolerance))) {
        Result.IsWithinTolerance = true;
        continue;
      }
      const auto [Allocation, Within] = DeviceMemory::get().locate(&Now[Offset]);
      Result.First =
          formatv("at {0:x} (allocation {1}, byte {2}) stock wrote {3:x8} and gridfold {4:x8}",
                  reinterpret_cast<uintptr_t>(&Now[Offset]), Allocation, Within, Theirs, Ours);
    }
  });
  return Result;
}

bool isComplete(const RunResult &Run) {
  return Run.End == RunResult::Finished || Run.End == RunResult::Trapped;
}

Difference compareOutcomes(const RunResult &Stock, const RunResult &Other, bool HasLooseMath) {
  if (Other.End != Stock.End)
    return {Other.End == RunResult::Finished ? "only the stock kernel traps"
                                             : "with gridfold, " + Other.Why};
  Difference Result = compareMemory(HasLooseMath);
  if (Result.First.empty() && (Other.Output != Stock.Output || Other.Errors != Stock.Errors))
    Result.First = "the kernels print different text";
  return Result;
}

} // namespace

LaunchComparison compareRuns(KernelOf Stock, KernelOf Picked, Dispatch Launch) {
  DeviceMemory &Memory = DeviceMemory::get();
  Memory.watch();
  const compat::ScopeExit Commit([&] { Memory.commit(); });
  LaunchComparison Result;
  auto Conclude = [&](Sameness Verdict, std::string Why) {
    Result.Verdict = Verdict;
    Result.Why = std::move(Why);
    return std::move(Result);
  };

  const std::clock_t Start = std::clock();
  Result.After = Result.Before = Stock.Code.run(Stock.Name, Launch);
  if (!isComplete(Result.Before))
    return Conclude(Sameness::Undecided, "even without gridfold: " + Result.Before.Why);
  // Only a kernel that takes far longer than its original is taken to hang.
  Launch.TimeoutSeconds = 1 + 20.0 * static_cast<double>(std::clock() - Start) / CLOCKS_PER_SEC;
  Memory.keepAsReference();
  Result.After = Picked.Code.run(Picked.Name, Launch);
  if (Result.After.End == RunResult::Unsupported)
    return Conclude(Sameness::Undecided, Result.After.Why);

  Difference Found = compareOutcomes(Result.Before, Result.After, Stock.Code.hasLooseMath());
  Result.IsWithinTolerance = Found.IsWithinTolerance;
  if (Found.First.empty())
    return Result;
  if (Result.After.End == RunResult::Violation)
    return Conclude(Sameness::Different, Found.First);
  if (Stock.Code.takesFunctionAddresses() && isComplete(Result.After))
    return Conclude(Sameness::Undecided, "it may store the address of a function; " + Found.First);

  Memory.rewind();
  Launch.Reversed = true;
  const RunResult Again = Stock.Code.run(Stock.Name, Launch);
  if (Again.End != Result.Before.End || !compareMemory(Stock.Code.hasLooseMath()).First.empty())
    return Conclude(Sameness::Undecided,
                    "a race: the stock kernel's result depends on the order of its work-items");
  return Conclude(Sameness::Different, Found.First);
}

} // namespace gridfold
