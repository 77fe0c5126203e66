/// \file
/// Asks the compiler what a command means, and whether the plugin was built for that compiler.
#include "gridfold/Driver/Plan.h"

#include "gridfold/Driver/Installation.h"
#include "gridfold/Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr unsigned OldestClang = 19;
constexpr StringLiteral CxxSource = "^[^-].*\\.(cpp|cc|cxx|c\\+\\+|C|cu)$";
constexpr StringLiteral DebiansHeaders = R"("-idirafter" "/usr/include")";

/// A guess, for when there is no listing.
bool seemsToCompileHip(ArrayRef<std::string> Command) {
  return !hasWord(Command, "^-(E|M|MM|fsyntax-only)$") &&
         (hasWord(Command, "^[^-].*\\.hip$|^-xhip$") || valueOf(Command, "-x") == "hip" ||
          (hasWord(Command, "(^|/)hipcc$|^--offload-arch=(gfx|amd)") &&
           hasWord(Command, CxxSource)));
}

bool isStream(StringRef Path) {
  return Path == "-" || Path == "/dev/stdin" || Path.starts_with("/dev/fd/") ||
         sys::fs::get_file_type(Path) == sys::fs::file_type::fifo_file;
}

/// Clang prints its jobs even when it rejects the command, so those are dropped.
std::string listJobs(ArrayRef<std::string> Command, const std::string &File, Workspace &Space) {
  // ccache would take this for a compile, and save whatever object file is lying there. Its
  // log shows that it is there, under whatever name.
  const int Status = Space.run({withFlags(Command, {"-###"}),
                                {{"CCACHE_DISABLE", "1"}, {"CCACHE_LOGFILE", Space.path("ccache")}},
                                "/dev/null",
                                File});
  return Status == 0 ? contentsOrEmpty(File) : "";
}

/// Debian 12's HIP packages predate every clang that gridfold serves, which cannot use them
/// unaided. Only a command that would fail is changed, and only if it uses Debian's headers.
std::string listWithDebianFlags(CommandLine &Command, Workspace &Space) {
  if (!StringRef(driverComplaints(Space)).contains("cannot find ROCm device library"))
    return "";
  CommandLine Completed = withFlags(Command, {"--config=" + Installation::own().DebianConfig});
  std::string Listing = listJobs(Completed, Space.path("debian-jobs"), Space);
  // The flags tell the headers the default wave size.
  if (!StringRef(Listing).contains(DebiansHeaders) ||
      StringRef(Listing).contains("+wavefrontsize64") ||
      sys::fs::rename(Space.path("debian-jobs"), Space.path("jobs")))
    return "";
  Command = std::move(Completed);
  return Listing;
}

std::string remedyForLibraries(const Workspace &Space) {
  constexpr StringLiteral Complaint = "cannot find ROCm device library";
  // Only with Debian's flags does the driver get far enough to name the GPU.
  const std::string Said = contentsOrEmpty(Space.path("debian-jobs")) + driverComplaints(Space);
  if (!StringRef(Said).contains(Complaint))
    return "";
  const bool HasDebiansHeaders = StringRef(Said).contains(DebiansHeaders);
  return formatv("no device libraries{0} were found. Install ROCm's, or conda-forge's with "
                 "'micromamba create -p DIR -c conda-forge rocm-device-libs', and then add "
                 "{1}--rocm-device-lib-path=DIR/lib/amdgcn/bitcode",
                 StringRef(Said).split(Complaint).second.split(';').first,
                 HasDebiansHeaders ? "--config=" + Installation::own().DebianConfig + " " : "");
}

std::string whyNoBuild(StringRef Compiler, const Plan &P) {
  unsigned Major = 0;
  if (Compiler.split("clang version ").second.consumeInteger(10, Major) || Major < OldestClang)
    return formatv("gridfold needs clang {0} or later, and this is '{1}'; get such a compiler and "
                   "run 'scripts/build --for COMPILER' in gridfold's source",
                   OldestClang, Compiler);
  const StringRef Named = findWord(P.Command, "^([^-].*/)?(hipcc|(amd)?clang(\\+\\+)?)(-[0-9]+)?$");
  const CommandLine &Real = P.Jobs.empty() ? P.Command : P.Jobs.front();
  return formatv("gridfold has no build for '{0}'; run 'scripts/build --for {1}' in its source",
                 Compiler, Named.empty() ? StringRef(Real.front()) : Named);
}

/// A clang that has no lld beside it takes any from the PATH.
std::string whyNotThisLinker(const Plan &P, Workspace &Space) {
  std::string Linker = (sys::path::parent_path(P.Jobs.back().front()) + "/ld.lld").str();
  if (!P.DeviceLinkJob.empty())
    Linker = P.DeviceLinkJob.front();
  else if (!sys::fs::exists(Linker))
    Linker = "ld.lld";
  const std::string File = Space.path("linker");
  Space.run({{Linker, "-flavor", "gnu", "--version"}, {}, File, "/dev/null"});
  const std::string Ours =
      formatv("LLD {0}.{1}.{2}", LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR, LLVM_VERSION_PATCH);
  if (StringRef(contentsOrEmpty(File)).contains(Ours))
    return "";
  return "the device linker " + Linker + " is not " + Ours + "; install the compiler's own lld";
}

} // namespace

std::string whyNotAsk(ArrayRef<std::string> Command) {
  if (is_contained(Command, "-###"))
    return "the command only lists jobs";
  // A wrapper such as mpicxx may make HIP of any C++ source.
  const bool IsWrapped = hasWord(Command, CxxSource) &&
                         !hasWord(Command, "(^|[-/])(gcc|cc|clang|(g|c|clang)\\+\\+)(-[0-9]+)?$");
  return IsWrapped || hasWord(Command, "^@|^--config|\\.c[ul]$|hip|offload|amdgcn|amdgpu|gpu-rdc")
             ? ""
             : "the command has no AMD GPU code";
}

Plan askDriver(ArrayRef<std::string> Given, Workspace &Space) {
  CommandLine Command = Given;
  // A stream can be read only once. The command may run twice, and even asking opens a named one.
  bool ReadsStream = false;
  bool MayAsk = true;
  for (const auto &[Before, Word] : zip(Given, Given.drop_front()))
    if (!is_contained<StringRef>({"-o", "-MF", "-MJ"}, Before) &&
        isStream(StringRef(Word).ltrim('@'))) {
      ReadsStream = true;
      MayAsk &= Word == "-";
    }
  std::string Listing = MayAsk ? listJobs(Command, Space.path("jobs"), Space) : "";
  if (Listing.empty())
    Listing = listWithDebianFlags(Command, Space);

  Plan P = planFromListing(Listing);
  P.Command = std::move(Command);
  if (const StringRef Flag = findWord(P.Command, "-(parallel|offload|wrapper)-jobs=");
      !Flag.empty())
    if (!to_integer(Flag.rsplit('=').second, P.ParallelJobs) || P.ParallelJobs == 0)
      P.ParallelJobs = 2;
  P.UsesCache = sys::fs::exists(Space.path("ccache")) || hasWord(Given, "^[^-].*cache$");
  const bool HasGpuCode = P.WhyPlain.empty() || (P.Jobs.empty() && seemsToCompileHip(Given));
  const std::string Compiler = identifyCompiler(contentsOrEmpty(Space.path("jobs")));
  const bool Matches = Compiler == identifyCompiler(Installation::own().compilerVersion());
  if (!Matches && !Compiler.empty())
    for (const Installation &Other : Installation::own().otherBuilds())
      if (identifyCompiler(Other.compilerVersion()) == Compiler)
        P.OtherProgram = Other.Program;

  if (ReadsStream)
    P.WhyPlain = "the input is a stream";
  else if (Compiler.empty() || Listing.empty() || (Matches && HasGpuCode && P.Jobs.empty()))
    P.WhyPlain = RejectedCommand;
  else if (HasGpuCode && !Matches)
    P.WhyPlain = whyNoBuild(Compiler, P);
  else if (P.LinksDeviceCode && !P.CompilesToSpirv)
    P.WhyPlain = whyNotThisLinker(P, Space);
  if (P.WhyPlain == RejectedCommand)
    P.Remedy = remedyForLibraries(Space);
  P.MissesGpuCode |= HasGpuCode && !P.WhyPlain.empty();
  return P;
}

std::string driverComplaints(const Workspace &Space, StringRef Kind) {
  std::string Lines;
  const std::string Listing = contentsOrEmpty(Space.path("jobs"));
  for (StringRef Line : split(Listing, '\n'))
    if (Line.contains(Kind) && !Line.starts_with(" \""))
      Lines += (Line + "\n").str();
  return Lines;
}

void handOver(StringRef OtherProgram, Workspace &Space) {
  if (OtherProgram.empty())
    return;
  Space.finish();
  CommandLine Command{OtherProgram.str()};
  if (auto Own = MemoryBuffer::getFileAsStream("/proc/self/cmdline"))
    for (StringRef Word : drop_begin(split((*Own)->getBuffer().drop_back(), '\0')))
      Command.push_back(Word.str());
  std::exit(replaceProcess(Command));
}

} // namespace gridfold
