#include "gridfold/Driver/Plan.h"

#include "gridfold/Support/Files.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace gridfold {
namespace {

class Job {
public:
  explicit Job(CommandLine Words) : Words(std::move(Words)) {}

  const CommandLine &words() const { return Words; }
  bool has(StringRef Flag) const { return is_contained(Words, Flag); }
  StringRef valueOf(StringRef Flag) const {
    const auto It = find(Words, Flag);
    return It == Words.end() || It + 1 == Words.end() ? StringRef() : It[1];
  }

  bool isFrontEnd() const { return Words.size() > 1 && Words[1] == "-cc1"; }
  Triple triple() const { return Triple(valueOf("-triple")); }
  bool makesCode() const {
    return has("-emit-obj") || has("-S") || has("-emit-llvm") || has("-emit-llvm-bc");
  }
  bool compilesToSpirv() const {
    return isFrontEnd() && triple().isSPIRV() && triple().getVendor() == Triple::AMD &&
           makesCode() && valueOf("-x").starts_with("hip");
  }
  bool optimizes() const {
    const auto Levels = reverse(Words);
    const auto Last = find_if(Levels, [](StringRef Word) { return Word.starts_with("-O"); });
    return Last != Levels.end() && *Last != "-O0" &&
           (compilesToSpirv() || !has("-disable-llvm-passes"));
  }
  bool isDeviceLink() const {
    return has("elf64_amdgpu") || sys::path::filename(Words.front()).contains("linker-wrapper");
  }

private:
  CommandLine Words;
};

std::string whyNotOurClang(StringRef Listing) {
  const StringRef Version = Listing.split("clang version ").second.take_while([](char C) {
    return isDigit(C) || C == '.';
  });
  if (Version.empty())
    return RejectedCommand.str();
  const std::string Ours = formatv("{0}.{1}.", LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR);
  if (!Version.starts_with(Ours))
    return formatv("the compiler is clang {0}, and gridfold was built for LLVM {1}", Version,
                   LLVM_VERSION_STRING);
  return "";
}

/// \p Jobs are the front-end jobs that read one HIP source, in order.
std::string whyNoVariants(ArrayRef<const Job *> Jobs) {
  SmallVector<const Job *> Host;
  for (const Job *J : Jobs) {
    if (J->compilesToSpirv())
      continue;
    if (!J->makesCode() || J->has("-disable-llvm-passes"))
      return "it is compiled in separate steps";
    if (!J->has("-fcuda-is-device"))
      Host.push_back(J);
    else if (!J->triple().isAMDGCN())
      return "it is compiled for " + J->triple().str();
  }
  if (Host.empty() || Host.size() == Jobs.size())
    return "only its host half or only its device half is compiled";
  if (Host.size() > 1)
    return "it is named twice";
  // The guard depends on how this ABI passes a dim3.
  if (Host.front()->triple().getArch() != Triple::x86_64 || !Host.front()->triple().isOSLinux())
    return "its host is " + Host.front()->triple().str();
  return "";
}

void findUnits(ArrayRef<Job> Jobs, Plan &P) {
  MapVector<StringRef, SmallVector<const Job *>> BySource;
  for (const Job &J : Jobs)
    if (J.isFrontEnd() && J.valueOf("-x") == "hip")
      BySource[J.words().back()].push_back(&J);
    else if (J.isFrontEnd())
      P.OtherCompileJobs.push_back(J.words());
    else if (J.has("elf64_amdgpu") && P.DeviceLinkJob.empty())
      P.DeviceLinkJob = J.words();
    else if (J.valueOf("-x") == "assembler")
      P.BinaryObject = J.valueOf("-o");
  if (Jobs.back().has("--eh-frame-hdr"))
    P.LinkJob = Jobs.back().words();
  for (const auto &[Source, OwnJobs] : BySource) {
    if (const std::string Why = whyNoVariants(OwnJobs); !Why.empty()) {
      P.WhyNoVariants.push_back((Source + " gets no variants: " + Why).str());
      continue;
    }
    // Its launches are still read, for the warnings.
    if (!all_of(OwnJobs, std::mem_fn(&Job::optimizes)))
      P.WhyNoVariants.push_back(
          (Source + " gets no variants: it is compiled without optimisation").str());
    SourceUnit &Unit = P.Units.emplace_back();
    Unit.Source = Source;
    Unit.HostComesFirst = OwnJobs.back()->has("-fcuda-is-device");
    for (const Job *J : OwnJobs)
      (J->has("-fcuda-is-device") ? Unit.DeviceJobs.emplace_back() : Unit.HostJob) = J->words();
  }
}

} // namespace

std::string whyNotAsk(ArrayRef<std::string> Command) {
  // The command may have to run twice, and standard input can be read only once.
  for (size_t I = 1; I < Command.size(); ++I)
    if ((Command[I] == "-" && Command[I - 1] != "-o" && Command[I - 1] != "-MF") ||
        Command[I] == "/dev/stdin" || StringRef(Command[I]).ltrim('@').starts_with("/dev/fd/"))
      return "the input is a stream";
  if (is_contained(Command, "-###"))
    return "the command only lists jobs";
  auto SuggestsGpu = [](StringRef Word) {
    return Word.starts_with("@") || Word.starts_with("--config") || Word.ends_with(".cu") ||
           Word.ends_with(".cl") ||
           any_of(std::array{"hip", "offload", "amdgcn", "amdgpu", "gpu-rdc"},
                  [&](StringRef Hint) { return Word.contains(Hint); });
  };
  return any_of(Command, SuggestsGpu) ? "" : "the command has no AMD GPU code";
}

Plan askDriver(ArrayRef<std::string> Command, Workspace &Space) {
  // ccache would take this for a compile, and save whatever object file is lying there.
  const ProgramRun Ask{
      withFlags(Command, {"-###"}), {{"CCACHE_DISABLE", "1"}}, "/dev/null", Space.path("jobs")};
  return planFromListing(Space.run(Ask) == 0 ? contentsOrEmpty(Ask.Errors) : "");
}

std::string driverComplaints(const Workspace &Space, StringRef Kind) {
  std::string Lines;
  const std::string Listing = contentsOrEmpty(Space.path("jobs"));
  for (StringRef Line : split(Listing, '\n'))
    if (Line.contains(Kind) && !Line.starts_with(" \""))
      Lines += (Line + "\n").str();
  return Lines;
}

Plan planFromListing(StringRef Listing) {
  Plan P;
  P.WhyPlain = whyNotOurClang(Listing);
  if (!P.WhyPlain.empty())
    return P;
  std::vector<Job> Jobs;
  for (StringRef Line : split(Listing, '\n'))
    if (Line.starts_with(" \""))
      Jobs.emplace_back(splitCommand(Line));

  bool SeesWholeProgram = false;
  for (const Job &J : Jobs) {
    P.Jobs.push_back(J.words());
    P.CompilesToSpirv |= J.compilesToSpirv();
    if (J.isFrontEnd() && J.triple().isAMDGCN() && J.makesCode()) {
      P.CompilesDeviceCode = true;
      // Without -fgpu-rdc a HIP link brings nothing together that the compile had not seen.
      SeesWholeProgram |= J.has("-emit-obj") || J.has("-S") || J.has("-amdgpu-internalize-symbols");
    }
  }
  P.LinksDeviceCode = !SeesWholeProgram && any_of(Jobs, std::mem_fn(&Job::isDeviceLink));
  // The host's job needs the plugin for its guards.
  P.CompilesDeviceCode |= P.CompilesToSpirv;
  if (!P.CompilesDeviceCode && !P.LinksDeviceCode)
    P.WhyPlain = "the command generates no AMD GPU code";
  else
    findUnits(Jobs, P);
  return P;
}

CommandLine withPlugin(ArrayRef<std::string> Command, const Plan &P, StringRef Plugin) {
  CommandLine Flags;
  if (P.CompilesDeviceCode)
    Flags.push_back(("-fpass-plugin=" + Plugin).str());
  // The device link ignores -fpass-plugin.
  if (P.LinksDeviceCode)
    append_values(Flags, "-Xoffload-linker-amdgcn-amd-amdhsa",
                  ("--load-pass-plugin=" + Plugin).str());
  return withFlags(Command, Flags);
}

bool isAmdgcnFrontEnd(const CommandLine &Words) {
  const Job J(Words);
  return J.isFrontEnd() && J.triple().isAMDGCN();
}

bool isSpirvFrontEnd(const CommandLine &Words) { return Job(Words).compilesToSpirv(); }

} // namespace gridfold
