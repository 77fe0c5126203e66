/// \file
/// Tries each thing that a build needs, and says what to do about the first that fails.
#include "Commands.h"

#include "gridfold/Driver/Launcher.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/Isolated.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {

namespace {

constexpr StringLiteral Probe = R"(#include <hip/hip_runtime.h>
__global__ void probe(float *P) {
  P[blockIdx.x * blockDim.x + threadIdx.x] = sinf(*P);
  __syncthreads();
}
void launch(float *P) { probe<<<4, 128>>>(P); }
)";

class Doctor {
public:
  Doctor(CommandLine Compiler, Workspace &Space) : Compiler(std::move(Compiler)), Space(Space) {}

  bool examine() {
    const Plan Bare = askDriver(compiling({"-nogpuinc", "-nogpulib"}), Space);
    handOver(Bare.OtherProgram, Space);
    const bool Builds =
        checkPlugin() && checkCompiler(Bare.WhyPlain) && checkHip() && checkVariant();
    const bool HasRuntime = sys::fs::exists(Own.Runtime) && sys::fs::exists(Own.Recorder);
    say(HasRuntime ? "ok" : "optional", "verify and record",
        HasRuntime ? Own.Runtime : "their libraries were not built");
    Expected<std::string> Translator = findTranslator("");
    const bool HasTranslator = static_cast<bool>(Translator);
    say(HasTranslator ? "ok" : "optional", "spirv import",
        HasTranslator ? *Translator : toString(Translator.takeError()));
    return Builds;
  }

private:
  static void say(StringRef Status, StringRef What, const Twine &Text) {
    outs() << formatv("{0,-9}{1}: {2}\n", Status, What, printable(Text.str()));
    outs().flush();
  }

  static bool pass(StringRef What, const Twine &Text) {
    say("ok", What, Text);
    return true;
  }

  static bool fail(StringRef What, const Twine &Text, const Twine &Remedy) {
    say("FAILED", What, Text);
    outs() << "         help: " << Remedy << '\n';
    return false;
  }

  CommandLine compiling(ArrayRef<std::string> Flags) const {
    return withFlags(withFlags(Compiler, Flags),
                     {"-O2", "-c", Space.path("probe.hip"), "-o", Space.path("probe.o")});
  }

  /// The first error, or nothing if it compiles.
  std::optional<std::string> complaint(ArrayRef<std::string> Flags) {
    if (Space.run({compiling(Flags), {}, "/dev/null", Space.path("errors")}) == 0)
      return std::nullopt;
    return firstError(contentsOrEmpty(Space.path("errors"))).value_or("the compiler fails");
  }

  bool checkPlugin() const {
    if (!sys::fs::exists(Own.Plugin))
      return fail("plugin", Own.Plugin + " is missing",
                  "install gridfold again, and move its bin/ and lib/ only together");
    pass("plugin", Own.Plugin + ", for LLVM " LLVM_VERSION_STRING);
    for (const Installation &Other : Own.otherBuilds())
      if (Other.compilerVersion() != Own.compilerVersion())
        pass("also installed", "the build for " + identifyCompiler(Other.compilerVersion()));
    return true;
  }

  bool checkCompiler(const std::string &Why) {
    if (Why.empty())
      return pass("compiler", Compiler.front() + " is " + identifyCompiler(Own.compilerVersion()));
    if (Why == RejectedCommand)
      return fail("compiler", firstError(driverComplaints(Space)).value_or(Why),
                  "use clang " + Twine(LLVM_VERSION_MAJOR) + "." + Twine(LLVM_VERSION_MINOR) +
                      ", or run 'scripts/build --for COMPILER' for another clang or a hipcc");
    const auto [Fault, Remedy] = StringRef(Why).rsplit("; ");
    return fail("compiler", Fault, Remedy.empty() ? "leave out the flag that does this" : Remedy);
  }

  std::string remedyForHip(bool HeadersFail) {
    const std::string WaveSize = "-D__AMDGCN_WAVEFRONT_SIZE=";
    if (!complaint(WaveSize + "64"))
      return "these headers use a macro that clang no longer defines; add " + WaveSize + "64, or " +
             WaveSize + "32 from gfx10";
    return HeadersFail
               ? "install HIP's headers (libamdhip64-dev, or ROCm's hip-dev) and name "
                 "their root with --rocm-path, and with -isystem ROOT/include if Debian's hide them"
               : "install rocm-device-libs for this processor, and name their directory "
                 "with --rocm-device-lib-path";
  }

  bool checkHip() {
    if (askDriver(compiling({}), Space).Command != compiling({})) {
      Compiler.push_back("--config=" + Own.DebianConfig);
      pass("Debian 12", "gridfold adds " + Compiler.back() + "; clang by itself needs it too");
    }
    const std::optional<std::string> Whole = complaint({});
    if (!Whole)
      return pass("HIP headers", "they compile") && pass("device libraries", "they link");
    const std::optional<std::string> Headers = complaint({"-nogpulib", "-fsyntax-only"});
    const std::string Remedy = remedyForHip(Headers.has_value());
    if (Headers)
      return fail("HIP headers", *Headers, Remedy);
    pass("HIP headers", "they compile");
    return fail("device libraries", *Whole, Remedy);
  }

  bool checkVariant() {
    LauncherOptions Options;
    Options.Command = compiling({});
    // Only one workspace may exist in a process.
    Expected<std::string> Result =
        IsolatedTask([&]() -> Expected<std::string> {
          auto Report = rehearse(Options, RehearsalDepth::Decisions,
                                 [](auto &&...) { return Error::success(); });
          if (!Report)
            return Report.takeError();
          return Report->Sources.empty() || agreeOnRoutes(Report->Sources.front()).empty()
                     ? "a test kernel gets no variant"
                     : "";
        }).wait();
    const std::string Problem = Result ? *Result : toString(Result.takeError());
    if (Problem.empty())
      return pass("gridfold cc", "a test kernel gets its variant");
    return fail("gridfold cc", Problem, "run 'scripts/build --for " + Compiler.front() + "' again");
  }

  CommandLine Compiler;
  const Installation Own = Installation::own();
  Workspace &Space;
};

} // namespace

Expected<int> runDoctor(const CommandLine &Given) {
  CommandLine Compiler = Given;
  if (Compiler.empty() || Compiler.front().starts_with("-")) {
    const std::string Version = Installation::own().compilerVersion();
    const StringRef Directory = StringRef(Version).split("InstalledDir: ").second.split('\n').first;
    Compiler.insert(Compiler.begin(), Directory.empty() ? "clang++" : Directory.str() + "/clang++");
  }
  if (none_of(Compiler, [](StringRef Word) { return Word.starts_with("--offload-arch"); }))
    Compiler.emplace_back(DefaultArchitectureFlag);
  auto Space = Workspace::create();
  if (!Space)
    return Space.takeError();
  if (Error E = writeFile((*Space)->path("probe.hip"), [](raw_ostream &OS) { OS << Probe; }))
    return E;
  return Doctor(std::move(Compiler), **Space).examine() ? 0 : 1;
}

} // namespace gridfold
