/// \file
/// The files through which `gridfold cc` and the plugin, in each of the compiler's jobs, talk.
///
/// The launcher writes the settings, and it or the host job writes each source's launches. Each
/// device job reads those and writes its decisions. The host job reads every architecture's
/// decisions and adds the guards. The files last for one command, so they have no format version.
#pragma once

#include "gridfold/Diagnose/Notes.h"
#include "gridfold/Variants/Decisions.h"

#include "llvm/Support/Error.h"

namespace gridfold {

/// The environment variable that gives the plugin the directory.
inline constexpr llvm::StringLiteral ExchangeVariable = "GRIDFOLD_EXCHANGE";

inline constexpr llvm::StringLiteral PluginFailure = "the compiler failed with the plugin";

struct UnitSettings {
  std::string Source;
  uint64_t Architectures = 0;
  /// See variantSuffix.
  uint64_t Tag = 0;
  /// Its device jobs from last to first, changed to write no file.
  std::vector<std::vector<std::string>> TrialJobs = {};
};

struct ExchangeSettings {
  std::vector<std::string> Only;
  std::vector<std::string> Skip;
  /// The sources whose launches are read.
  std::vector<UnitSettings> Units;
  /// Each device job also leaves its notes.
  bool WantsNotes = false;
  /// The facts file as the user named it, or empty; and where its copy is.
  std::string FactsName = {};
  std::string FactsCopy = {};
  /// The trials stand in for a compile to SPIR-V.
  bool IsPortable = false;
  double MinGain = DefaultMinGain;
  /// See RestOfCompile.
  bool FusesFreely = false;
  /// See DecisionInput.
  bool LinkFollows = false;
  /// See GuardSettings.
  bool GraphsAreFixed = false;
};

/// What a host job that is started first must run before it goes on.
struct EarlierJobs {
  std::vector<std::vector<std::string>> Jobs;
  /// The device code that they write, and that the host's object embeds. Empty with -fgpu-rdc.
  std::string Binary;
};

class Exchange {
public:
  static llvm::Expected<Exchange> create(std::string Directory, ExchangeSettings Settings);
  static llvm::Expected<Exchange> open(std::string Directory);

  const std::string &directory() const { return Directory; }
  const ExchangeSettings &settings() const { return Settings; }
  /// Null if the launches of \p Source are not read.
  const UnitSettings *unit(llvm::StringRef Source) const;

  /// Makes `launches` wait until the returned descriptor is closed in every process that has it.
  /// So the launches can be read while the compiler is still parsing.
  llvm::Expected<int> announceLaunches(llvm::StringRef Source) const;
  llvm::Error putLaunches(llvm::StringRef Source, const LaunchManifest &Manifest) const;
  llvm::Expected<LaunchManifest> launches(llvm::StringRef Source) const;

  llvm::Error putEarlierJobs(llvm::StringRef Source, EarlierJobs Earlier) const;
  /// Nothing if they have run already, in the driver's order.
  llvm::Expected<std::optional<EarlierJobs>> earlierJobs(llvm::StringRef Source) const;
  /// They are there once the jobs have run and their binary is embedded.
  llvm::Error putEarlierDiagnostics(llvm::StringRef Source, llvm::StringRef Text) const;
  llvm::Expected<std::string> earlierDiagnostics(llvm::StringRef Source) const;

  /// Decisions are told apart by their source and their processor.
  llvm::Error putDecisions(const ModuleDecisions &Decisions) const;
  /// Those of one source are adjacent. An empty \p Source asks for those of every source.
  llvm::Expected<std::vector<ModuleDecisions>> decisions(llvm::StringRef Source) const;

  llvm::Error putNotes(const ModuleNotes &Notes) const;
  llvm::Expected<std::vector<ModuleNotes>> notes() const;

  /// What went wrong in a job; empty if nothing did, or if not even that could be written.
  void putFailure(llvm::StringRef Failure) const;
  std::string failure() const;
  /// The first line of that, for a job that is known to have failed.
  std::string whyJobFailed() const;

private:
  Exchange(std::string Directory, ExchangeSettings Settings)
      : Directory(std::move(Directory)), Settings(std::move(Settings)) {}
  std::string path(llvm::StringRef Source, const llvm::Twine &Kind) const;

  std::string Directory;
  ExchangeSettings Settings;
};

} // namespace gridfold
