/// \file
/// What runs a build's kernels on the CPU. One launch at a time may be under way in a process.
#pragma once

#include "gridfold/Emulator/Verification.h"
#include "gridfold/Launch/Interval.h"

#include "llvm/ADT/StringMap.h"

namespace gridfold {

struct Dispatch {
  /// In work-items. It need not be a multiple of the block.
  Dim3<uint32_t> Grid{1, 1, 1};
  Dim3<uint32_t> Block{1, 1, 1};
  /// In work-groups; zeros for a launch without clusters.
  Dim3<uint32_t> Cluster{0, 0, 0};
  uint64_t DynamicLds = 0;
  /// The address of each argument's bytes.
  void *const *Arguments = nullptr;
  /// Run only this many groups, evenly spread from the first to the last; 0 for all.
  uint64_t MaxGroups = 0;
  /// For that purpose this many groups in x count as one, as they do for a wide variant.
  uint32_t Bundle = 1;
  double TimeoutSeconds = 60;
  /// Run one group at a time, and not several on threads.
  bool InOrder = false;
  /// Take groups and work-items in the opposite order, which only a race can notice.
  bool Reversed = false;
  /// For a comparison: one program has both kernels, and there never was any IR.
  bool IsOneBuild = false;
  Scrutiny Checks = {};
};

struct RunResult {
  enum Kind : uint8_t { Finished, Trapped, Violation, Crashed, TimedOut, Unsupported };
  Kind End = Finished;
  std::string Why = {};
  /// The first thing that the language leaves undefined, such as an access past a variable. The
  /// run goes on.
  std::string Fault = {};
  /// IR instructions other than phis and free casts, or else the total of Counts.
  uint64_t Operations = 0;
  Executed Counts = {};
  bool WasSampled = false;
  bool WasInOrder = true;
  /// What printf wrote to standard output and to standard error.
  std::string Output = {};
  std::string Errors = {};
  /// Of the messages in any order, since a GPU does not fix the order of its work-items.
  uint64_t PrintedHash = 0;
  /// One for each instruction at fault.
  std::vector<Finding> Findings = {};
  /// These are faults only if a result depends on them.
  std::vector<Finding> UnwrittenReads = {};
  /// Lanes that ran in turn may have missed each other's stores, so those reads prove nothing.
  bool ReliesOnStep = false;
};

/// The addresses of device globals, by name. Two builds of one source share them.
using GlobalAddresses = llvm::StringMap<void *>;

class Engine {
public:
  Engine() = default;
  Engine(const Engine &) = delete;
  Engine &operator=(const Engine &) = delete;
  virtual ~Engine() = default;

  virtual RunResult run(llvm::StringRef Kernel, const Dispatch &Launch) = 0;
};

} // namespace gridfold
