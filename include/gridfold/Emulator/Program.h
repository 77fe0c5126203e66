/// \file
/// Runs AMDGPU IR on the CPU, strictly: a read of an input that an attribute gave up, a value
/// outside its stated range, and a launch outside a function's bounds all stop the run. It shares
/// no analysis with the optimiser that it judges. One run at a time may be under way in a process.
#pragma once

#include "gridfold/Emulator/Origins.h"
#include "gridfold/Launch/Interval.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ExecutionEngine/Orc/ThreadSafeModule.h"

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
  double TimeoutSeconds = 60;
  /// Take groups and work-items in the opposite order, which only a race can notice.
  bool Reversed = false;
};

struct RunResult {
  enum Kind : uint8_t { Finished, Trapped, Violation, Crashed, TimedOut, Unsupported };
  Kind End = Finished;
  std::string Why;
  /// The first thing that the language leaves undefined, such as an access past a variable. The
  /// run goes on.
  std::string Fault;
  /// IR instructions executed, other than phis and free casts.
  uint64_t Operations = 0;
  bool WasSampled = false;
  /// What printf wrote to standard output and to standard error.
  std::string Output;
  std::string Errors;
  /// Of the messages in any order, since a GPU does not fix the order of its work-items.
  uint64_t PrintedHash = 0;
};

/// The addresses of device globals, by name. Two builds of one source share them.
using GlobalAddresses = llvm::StringMap<void *>;

class Program {
public:
  /// \p Quick trades the speed of the code for the speed of loading it.
  static llvm::Expected<std::unique_ptr<Program>>
  load(llvm::orc::ThreadSafeModule M, GlobalAddresses &Globals, bool Quick = false);
  Program(const Program &) = delete;
  Program &operator=(const Program &) = delete;
  ~Program();

  RunResult run(llvm::StringRef Kernel, const Dispatch &Launch);
  /// A much slower run, which also fills \p Stored, and notices more kinds of Fault.
  RunResult trace(llvm::StringRef Kernel, const Dispatch &Launch, Origins &Stored);

private:
  Program();
  struct Loaded;
  std::unique_ptr<Loaded> Code;
};

/// Lets two builds of one source share the file-local variables that both have kept.
void shareLocalVariables(llvm::Module &One, llvm::Module &Other);

} // namespace gridfold
