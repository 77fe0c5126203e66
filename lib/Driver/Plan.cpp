/// \file
/// Reads the driver's list of jobs.
#include "gridfold/Driver/Plan.h"

#include "gridfold/Compat/BackEnd.h"
#include "gridfold/Compat/Host.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace gridfold {
namespace {

/// Takes the words of one job. A word in quotes may be empty, or span lines.
CommandLine takeJob(StringRef &Listing) {
  CommandLine Job;
  if (!Listing.starts_with(" \""))
    return Job;
  while (Listing.consume_front(" ")) {
    std::string &Word = Job.emplace_back();
    const bool IsQuoted = Listing.consume_front("\"");
    const StringRef Ends = IsQuoted ? "\"" : " \n";
    for (; !Listing.empty() && !Ends.contains(Listing.front()); Listing = Listing.substr(1)) {
      Listing.consume_front("\\");
      Word += Listing.take_front();
    }
    Listing = Listing.substr(IsQuoted ? 1 : 0);
  }
  return Job;
}

bool isDeviceHalf(const CommandLine &Job) { return is_contained(Job, "-fcuda-is-device"); }
bool readsHip(const CommandLine &Job) { return valueOf(Job, "-x").starts_with("hip"); }
bool runsPasses(const CommandLine &Job) { return !is_contained(Job, "-disable-llvm-passes"); }

bool makesCode(const CommandLine &Job) {
  return isFrontEnd(Job) && any_of(Job, [](StringRef Word) {
           return is_contained({"-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"}, Word);
         });
}

bool isLinkerWrapper(const CommandLine &Job) {
  return sys::path::filename(Job.front()).contains("linker-wrapper");
}

/// An LLVM that knows this spelling has a triple for each GPU, so no one triple names the link.
bool hasOneTriple() { return Triple("amdgpu-amd-amdhsa").getArch() == Triple::UnknownArch; }

bool isDeviceLink(const CommandLine &Job) {
  return is_contained(Job, "elf64_amdgpu") || isLinkerWrapper(Job);
}

/// \p Jobs are the front-end jobs that read one HIP source, in order.
std::string whyNoVariants(ArrayRef<CommandLine> Jobs) {
  SmallVector<Triple> Hosts;
  for (const CommandLine &Job : Jobs) {
    if (isSpirvFrontEnd(Job))
      continue;
    if (!makesCode(Job) || !runsPasses(Job))
      return "it is compiled in separate steps";
    if (!isDeviceHalf(Job))
      Hosts.emplace_back(valueOf(Job, "-triple"));
    else if (!isAmdgcnFrontEnd(Job))
      return "it is compiled for " + valueOf(Job, "-triple").str();
  }
  if (Hosts.empty() || Hosts.size() == Jobs.size())
    return "only its host half or only its device half is compiled";
  if (Hosts.size() > 1)
    return "it is named twice";
  // The guard depends on how this ABI passes a dim3.
  if (!compat::isSupportedHost(Hosts.front()))
    return "its host is " + Hosts.front().str();
  return "";
}

void findUnits(Plan &P) {
  MapVector<StringRef, std::vector<CommandLine>> BySource;
  for (const CommandLine &Job : P.Jobs)
    if (isFrontEnd(Job) && valueOf(Job, "-x") == "hip")
      BySource[Job.back()].push_back(Job);
    else if (is_contained(Job, "elf64_amdgpu") && P.DeviceLinkJob.empty())
      P.DeviceLinkJob = Job;
    else
      P.HasUnlistedFile |= hasWord(Job, "\\.mcin$");
  if (is_contained(P.Jobs.back(), "--eh-frame-hdr"))
    P.LinkJob = P.Jobs.back();
  for (const auto &[Source, Jobs] : BySource) {
    std::string Why = whyNoVariants(Jobs);
    // The launches of a source that is not optimised are still read, for the warnings.
    if (Why.empty()) {
      P.Units.push_back({Source.str(), *find_if_not(Jobs, isDeviceHalf), {}});
      SourceUnit &Unit = P.Units.back();
      copy_if(Jobs, std::back_inserter(Unit.DeviceJobs), isDeviceHalf);
      Unit.IsFinishedByLink = P.LinksDeviceCode && !P.CompilesToSpirv &&
                              !is_contained(Unit.HostJob, "-fgpu-rdc") &&
                              !binaryFlagOf(Unit.HostJob).empty();
    }
    if (Why.empty() && !all_of(Jobs, optimizationLevelOf))
      Why = "it is compiled without optimisation";
    if (!Why.empty())
      P.WhyNoVariants.push_back((Source + " gets no variants: " + Why).str());
  }
}

} // namespace

Plan planFromListing(StringRef Listing) {
  Plan P;
  for (; !Listing.empty(); Listing = Listing.split('\n').second)
    if (CommandLine Job = takeJob(Listing); !Job.empty())
      P.Jobs.push_back(std::move(Job));

  for (const CommandLine &Job : P.Jobs)
    if (P.Directory.empty())
      P.Directory = valueOf(Job, "-working-directory");
  bool SeesWholeProgram = false;
  std::string WhyMissed;
  for (const CommandLine &Job : make_filter_range(P.Jobs, makesCode)) {
    P.CompilesToSpirv |= isSpirvFrontEnd(Job);
    // With SPIR-V, the host's job needs the plugin for its guards.
    P.CompilesDeviceCode |= P.CompilesToSpirv || (isAmdgcnFrontEnd(Job) && runsPasses(Job));
    if (isAmdgcnFrontEnd(Job)) {
      WhyMissed = "the command turns LLVM's passes off";
      SeesWholeProgram |= is_contained(Job, "-emit-obj") || is_contained(Job, "-S");
      P.LeavesBitcode |= runsPasses(Job) && is_contained(Job, "-emit-llvm-bc") &&
                         (hasWord(Job, "^-fgpu-rdc$|^-flto") || any_of(P.Jobs, isDeviceLink));
    } else if (readsHip(Job) && isDeviceHalf(Job)) {
      WhyMissed = "the HIP code is compiled for " + valueOf(Job, "-triple").str();
    }
  }
  P.LinksDeviceCode = !SeesWholeProgram && any_of(P.Jobs, isDeviceLink);
  if (P.CompilesDeviceCode || P.LinksDeviceCode) {
    findUnits(P);
    return P;
  }
  P.MissesGpuCode = !WhyMissed.empty();
  P.WhyPlain = P.MissesGpuCode ? WhyMissed : "the command generates no AMD GPU code";
  return P;
}

std::string Plan::resolve(StringRef Path) const {
  return Directory.empty() || Path == "-" || Path.starts_with("/") ? Path.str()
                                                                   : Directory + "/" + Path.str();
}

CommandLine pluginFlags(const Plan &P, StringRef Plugin) {
  CommandLine Flags;
  if (P.CompilesDeviceCode)
    Flags.push_back(("-fpass-plugin=" + Plugin).str());
  // The device link ignores -fpass-plugin.
  if (P.LinksDeviceCode && compat::linkerWrapperOptimizes() && any_of(P.Jobs, isLinkerWrapper))
    append_values(Flags, "-Xlinker", ("--offload-opt=-load-pass-plugin=" + Plugin).str());
  else if (P.LinksDeviceCode)
    append_values(Flags, hasOneTriple() ? "-Xoffload-linker-amdgcn-amd-amdhsa" : "-Xoffload-linker",
                  ("--load-pass-plugin=" + Plugin).str());
  return Flags;
}

CommandLine linkFlags(const Plan &P, const CommandLine &Job, StringRef Plugin) {
  if (!P.LinksDeviceCode || !isDeviceLink(Job))
    return {};
  const StringRef Prefix = !isLinkerWrapper(Job)              ? "--"
                           : compat::linkerWrapperOptimizes() ? "--offload-opt=-"
                           : hasOneTriple() ? "--device-linker=amdgcn-amd-amdhsa=--"
                                            : "--device-linker=--";
  return {(Prefix + "load-pass-plugin=" + Plugin).str()};
}

bool isFrontEnd(const CommandLine &Job) { return Job.size() > 1 && Job[1] == "-cc1"; }

// The listing may be that of a newer clang, whose triples this LLVM cannot parse.
bool isAmdgcnFrontEnd(const CommandLine &Job) {
  const StringRef Target = valueOf(Job, "-triple");
  return isFrontEnd(Job) && (Target.starts_with("amdgcn") || Target.starts_with("amdgpu"));
}

bool isSpirvFrontEnd(const CommandLine &Job) {
  return valueOf(Job, "-triple").starts_with("spirv64-amd-") && makesCode(Job) && readsHip(Job);
}

} // namespace gridfold
