/// \file
/// The plugin's part in the compiler's jobs: deciding on the device, and guarding on the host.
#pragma once

#include "gridfold/Diagnose/Notes.h"
#include "gridfold/Passes/Exchange.h"
#include "gridfold/Passes/Pipeline.h"

namespace gridfold {

inline constexpr llvm::StringLiteral NoProcessor = "the code names no GPU that this LLVM knows";

/// Its steps come in this order. It also serves a compile that has no launcher.
class DeviceJob {
public:
  /// Decides, with the host's launches if there are any, and applies that. \p Rest is empty where
  /// there are to be no trials.
  void specialize(llvm::Module &M, std::optional<RestOfCompile> Rest, bool IsLink,
                  const PipelineOptions &Options);
  /// Says what each finished kernel needs, in remarks and to the launcher, if either asks.
  void explain(llvm::Module &M, const PipelineOptions &Options);
  /// Has the linker take the code that the trials generated, so that it is not generated again.
  void handOver(llvm::Module &M, const PipelineOptions &Options);

private:
  llvm::Error followOrders(llvm::Module &M, const std::optional<RestOfCompile> &Rest, bool IsLink,
                           const std::string &Socket);
  ModuleDecisions decideIfPossible(llvm::Module &M, const std::optional<RestOfCompile> &Rest);

  std::optional<Channel> Launcher;
  std::string Source;
  DeviceOrders Orders;
  std::optional<Trials> Bench;
  std::vector<FunctionNotes> LaunchFaults;
};

/// Then \p M must reach its link as stock clang leaves it.
bool isLeftToLink(const llvm::Module &M);

/// Lets the launcher read the launches of \p M, and embeds the device code that follows from them.
bool shareLaunches(llvm::Module &M, const PipelineOptions &Options);
/// Both return whether they may have changed it.
bool guardLaunches(llvm::Module &M, const PipelineOptions &Options);

} // namespace gridfold
