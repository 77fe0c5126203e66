/// \file
/// What `gridfold cc` and the plugin, in each of the compiler's jobs, say to each other.
///
/// A job calls the launcher, and waits in its pipeline until it has the answer. It opens with a
/// Greeting, and what follows depends on its Kind. The messages last for one command, so they have
/// no format version.
#pragma once

#include "gridfold/Support/Channel.h"
#include "gridfold/Variants/Decide.h"
#include "gridfold/Variants/Dispatch.h"

namespace gridfold {

/// The environment variable that gives the plugin the path of the launcher's socket. The other
/// files that they share are named by adding to that path.
inline constexpr llvm::StringLiteral ExchangeVariable = "GRIDFOLD_EXCHANGE";
inline constexpr llvm::StringLiteral HostBitcodeSuffix = ".host.bc";
inline constexpr llvm::StringLiteral BinarySuffix = ".binary";
inline constexpr llvm::StringLiteral FactsSuffix = ".facts";

/// The time for all the trials of one module, which the environment may set.
std::chrono::milliseconds trialDeadline();

struct Greeting {
  enum Kind : uint8_t {
    /// It gets DeviceOrders and the earlier GPUs' decisions, sends its own, gets those to apply,
    /// and sends its ModuleNotes if they are wanted.
    Device,
    /// The same, for the link of a source whose job was told to LeaveToLink.
    DeviceLink,
    /// It gets whether its launches are wanted. If so, it writes its bitcode, sends `true`, and
    /// gets whether there is now a binary to embed.
    HostStart,
    /// It gets GuardSettings and every GPU's decisions.
    HostEnd,
  };
  Kind From = Device;
  std::string Source = {};
  std::string Processor = {};
  /// For HostEnd, which may come before any device job has called.
  bool HasKernels = false;
};

struct DeviceOrders {
  std::vector<std::string> Only = {};
  std::vector<std::string> Skip = {};
  /// As the user named the file, or empty.
  std::string FactsName = {};
  bool WantsNotes = false;
  /// It lacks what the facts, the other GPUs and the module will add.
  DecisionInput Input = {};
  enum Work : uint8_t {
    /// It only marks the module, and the conversation ends.
    LeaveToLink,
    /// Another job has decided in its place.
    Apply,
    /// It then applies as if another had.
    DecideOnCopy,
    KeepIR,
    /// See Trials.
    KeepObjects,
  };
  Work Task = KeepIR;
};

/// Decisions cross one kernel at a time, since JSON in memory is many times their size.
void sendDecisions(const Channel &To, llvm::ArrayRef<ModuleDecisions> All);
llvm::Expected<std::vector<ModuleDecisions>> receiveDecisions(const Channel &From);

GRIDFOLD_DECLARE_JSON(Greeting)
GRIDFOLD_DECLARE_JSON(DeviceOrders)
GRIDFOLD_DECLARE_JSON(GuardSettings)

} // namespace gridfold
