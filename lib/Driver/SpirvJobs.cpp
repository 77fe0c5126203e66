#include "gridfold/Driver/SpirvSource.h"

#include "gridfold/AMDGPU/ModuleFile.h"
#include "gridfold/Spirv/Spirv.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gridfold {

namespace {

/// The input of a job that turns bitcode into SPIR-V, if gridfold should do that in its place: it
/// is LLVM's back end, which needs help, or a translator that the driver did not find.
std::string inputToTranslate(const CommandLine &Job) {
  const bool IsBackEnd =
      any_of(Job, [](StringRef Word) { return Word.starts_with("-triple=spirv64"); });
  const bool IsMissing =
      StringRef(Job.front()).contains("llvm-spirv") && !sys::path::has_parent_path(Job.front());
  const auto Input = find_if(Job, [](StringRef Word) { return Word.ends_with(".bc"); });
  return (IsBackEnd || IsMissing) && Input != Job.end() ? *Input : "";
}

} // namespace

Error runJobsWithSpirv(const ProgramRun &Like, const LauncherOptions &Options, const Plan &P,
                       const Exchange &Files, Workspace &Space) {
  const Plan Real = askDriver(Like.Command, Space);
  std::string Output;
  std::string Errors = driverComplaints(Space, "warning: ");
  for (const CommandLine &Job : Real.Jobs) {
    CommandLine Copy = Job;
    const std::string Result = replaceValue(Copy, "-o", "");
    if (const std::string Input = inputToTranslate(Job); !Input.empty()) {
      if (Error E = exportSpirv(Input, Result))
        return E;
      continue;
    }
    ProgramRun Run = Like;
    Run.Command = Job;
    if (Space.run(Run) != 0)
      return makeError(PluginFailure);
    if (isSpirvFrontEnd(Job))
      if (Error E = SpirvSource(Job, Options, P, Space)
                        .addFactsAndVariants(Result == "-" ? Like.Output : Result, Files))
        return E;
    Output += contentsOrEmpty(Like.Output);
    Errors += contentsOrEmpty(Like.Errors);
  }
  if (Real.Jobs.empty())
    return makeError(Real.WhyPlain);
  return joinErrors(writeFile(Like.Output, [&](raw_ostream &OS) { OS << Output; }),
                    writeFile(Like.Errors, [&](raw_ostream &OS) { OS << Errors; }));
}

} // namespace gridfold
