/// \file
/// What gridfold will do with a compiler command. The driver itself says what a command means,
/// through `-###`, so response files, configuration files and wrappers need no second parser.
#pragma once

#include "gridfold/Driver/Jobs.h"
#include "gridfold/Support/Workspace.h"

namespace gridfold {

/// For what must name some processor, when the user has named none.
inline constexpr llvm::StringLiteral DefaultArchitectureFlag = "--offload-arch=gfx90a";

/// A HIP source whose launches can be read and whose kernels can have variants.
struct SourceUnit {
  std::string Source;
  /// The driver's own front-end commands.
  CommandLine HostJob;
  std::vector<CommandLine> DeviceJobs;
  /// They write bitcode, which a link of this source alone optimises again before the host's job
  /// runs. So the new offload driver compiles without -fgpu-rdc.
  bool IsFinishedByLink = false;
};

struct Plan {
  /// If not empty, the command runs untouched, for this reason.
  std::string WhyPlain;
  /// If the compiler rejects the command, and we know more than it says: what to do.
  std::string Remedy;
  /// It runs untouched although it has GPU code, of which the user must be told.
  bool MissesGpuCode = false;
  /// The `gridfold` that was built for this compiler, if that is not the running one.
  std::string OtherProgram;
  /// The command, with the flags for Debian 12's packages if the driver rejects it without them.
  CommandLine Command;
  /// A compiler cache may answer in place of the compiler.
  bool UsesCache = false;
  /// Device code is compiled, or linked from bitcode.
  bool CompilesDeviceCode = false;
  bool LinksDeviceCode = false;
  /// A link, in this command or a later one, will optimise what it compiles once more.
  bool LeavesBitcode = false;
  bool CompilesToSpirv = false;
  /// All that the driver would run, in order.
  std::vector<CommandLine> Jobs;
  std::vector<SourceUnit> Units;
  /// The host's link, and the first architecture's, if there are any.
  CommandLine LinkJob;
  CommandLine DeviceLinkJob;
  /// The driver itself writes a job's input, as it does to link -fgpu-rdc in the old way.
  bool HasUnlistedFile = false;
  /// For each source that gets the plugin but no variants, why.
  std::vector<std::string> WhyNoVariants;
  /// Where the jobs run, if not here.
  std::string Directory;
  /// How many device jobs the driver is asked to run at once; 2 if a job server says.
  unsigned ParallelJobs = 1;

  /// A path that a job is given, as this process must spell it.
  std::string resolve(llvm::StringRef Path) const;
};

inline constexpr llvm::StringLiteral RejectedCommand =
    "the compiler is not clang, or it rejects the command";

/// Why the command is not worth asking the driver about; empty if it is.
std::string whyNotAsk(llvm::ArrayRef<std::string> Command);

/// The plan uses the plugin only with the very compiler that it was built for.
Plan askDriver(llvm::ArrayRef<std::string> Command, Workspace &Space);
/// The lines with \p Kind in them that the driver printed when it was last asked.
std::string driverComplaints(const Workspace &Space, llvm::StringRef Kind = "error: ");

/// Becomes the plan's OtherProgram, with this process's arguments. Returns only if there is none.
void handOver(llvm::StringRef OtherProgram, Workspace &Space);

/// \p Listing is what the command printed with `-###`. Which clang printed it is not checked.
Plan planFromListing(llvm::StringRef Listing);

/// The flags that load the plugin wherever \p P needs it.
CommandLine pluginFlags(const Plan &P, llvm::StringRef Plugin);
/// The same for one of its jobs that is no front end.
CommandLine linkFlags(const Plan &P, const CommandLine &Job, llvm::StringRef Plugin);

bool isFrontEnd(const CommandLine &Job);
bool isAmdgcnFrontEnd(const CommandLine &Job);
/// It compiles HIP to IR for AMD's flavour of SPIR-V.
bool isSpirvFrontEnd(const CommandLine &Job);

} // namespace gridfold
