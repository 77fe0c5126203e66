/// \file
/// The verdicts of running two builds of a program's kernels side by side.
#pragma once

#include "llvm/Support/JSON.h"

#include "gridfold/Emulator/Findings.h"
#include "gridfold/Support/JsonFields.h"

#include <string>
#include <vector>

namespace gridfold {

/// Under fast math, two results whose relative difference is at most this count as the same.
inline constexpr double FloatTolerance = 1e-5;
inline constexpr double DoubleTolerance = 1e-12;

/// In rising order of concern. A kernel has the highest of its launches'. A launch is Refused if
/// the runtime would start it in neither build.
enum class Sameness : uint8_t { Same, Undecided, Refused, Different };

/// Wave instructions, each of which counts once however many of its lanes are on.
struct Executed {
  enum Class : uint8_t { Vector, Scalar, Memory, Scratch, Lds, NumClasses };
  static constexpr std::array<llvm::StringLiteral, NumClasses> Names{"vector", "scalar", "memory",
                                                                     "scratch", "lds"};
  std::array<uint64_t, NumClasses> ByClass{};

  uint64_t total() const;
  Executed &operator+=(const Executed &More);
};

/// A kernel's launches that took one symbol: the original, or a variant.
struct TakenKernel {
  std::string Name;
  uint64_t Launches = 0;
  /// Those that were run, and found the same or different.
  uint64_t Compared = 0;
};

struct KernelVerdict {
  std::string Name;
  Sameness Verdict = Sameness::Same;
  /// For the first launch with that verdict: what happened, the launch, and the kernel taken.
  std::string Why;
  std::string Launch;
  std::string Picked;
  uint64_t Launches = 0;
  uint64_t LaunchesToVariants = 0;
  uint64_t LaunchesCompared = 0;
  uint64_t LaunchesWithinTolerance = 0;
  uint64_t OperationsBefore = 0;
  uint64_t OperationsAfter = 0;
  Executed Before, After;
  std::vector<TakenKernel> Taken;
  /// Some launches or groups did not run, so the program's own results are incomplete.
  bool WasSampled = false;
  std::vector<Finding> Findings;
};

struct Verification {
  std::vector<KernelVerdict> Kernels;
  /// If not empty, the program was stopped, and nothing can be said of the rest of it.
  std::string WhyUndecided;
  bool RanOutOfTime = false;
  std::string Processor;
  /// It was stopped because the sample needed no further launch.
  bool StoppedAfterSample = false;
};

/// What `gridfold verify` tells the runtime, as JSON in the environment's VerifyVariable.
struct VerifySettings {
  /// The files of a code object in here are named after its hash: HASH.gridfold.bc, HASH.stock.bc,
  /// HASH.gridfold.co, HASH.stock.co, and HASH.json with stock's figures. Each process adds its
  /// Verification, named VerificationFile and some digits, and its kernels to RegisteredFile.
  std::string Directory;
  std::string Processor;
  uint64_t MaxGroups = 0;
  uint64_t MaxLaunches = 0;
  double TimeoutSeconds = 0;
  /// Run the code objects, and not their IR.
  bool Machine = false;
  /// There are no such files. A variant is compared with the original in its own program.
  bool IsBuilt = false;
};
inline constexpr llvm::StringLiteral VerifyVariable = "GRIDFOLD_VERIFY";
inline constexpr llvm::StringLiteral VerificationFile = "/verification";
inline constexpr llvm::StringLiteral RegisteredFile = "/registered";
/// The section of a code object that holds the IR from which it was made.
inline constexpr llvm::StringLiteral KeptIrSection = ".gridfold.ir";

GRIDFOLD_DECLARE_JSON(Executed)
GRIDFOLD_DECLARE_JSON(TakenKernel)
GRIDFOLD_DECLARE_JSON(KernelVerdict)
GRIDFOLD_DECLARE_JSON(Verification)
GRIDFOLD_DECLARE_JSON(VerifySettings)

} // namespace gridfold
