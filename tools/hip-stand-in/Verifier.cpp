#include "Verifier.h"

#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"

#include <unistd.h>

using namespace llvm;

namespace gridfold {

static Expected<std::unique_ptr<Program>> loadFile(const std::string &Path,
                                                   GlobalAddresses &Globals) {
  auto Context = std::make_unique<LLVMContext>();
  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseIRFile(Path, Problem, *Context);
  if (!M)
    return makeError(Problem.getMessage());
  return Program::load({std::move(M), std::move(Context)}, Globals);
}

std::unique_ptr<Verifier> Verifier::fromEnvironment() {
  const std::optional<std::string> Text = sys::Process::GetEnv(VerifyVariable);
  auto Settings = expectedToOptional(json::parse<VerifySettings>(Text.value_or("")));
  return Settings ? std::make_unique<Verifier>(std::move(*Settings)) : nullptr;
}

Verifier::Verifier(VerifySettings Given) : Settings(std::move(Given)) {
  // The program may be stopped at any time, and what it has printed must not be lost.
  setlinebuf(stdout);
  alarm(static_cast<unsigned>(std::ceil(Settings.TimeoutSeconds)));
  save();
}

void Verifier::load(DeviceUnit &Unit) {
  if (std::exchange(Unit.IsLoaded, true))
    return;
  if (!Unit.Built) {
    Unit.WhyNotLoaded = "its source was not in the command";
    return;
  }
  const unsigned SecondsLeft = alarm(0);
  const Clock::time_point Began = Clock::now();
  const std::string Stem = formatv("{0}/{1}", Settings.Directory, *Unit.Built);
  if (Error E = joinErrors(loadFile(Stem + ".stock.bc", Unit.Globals).moveInto(Unit.Stock),
                           loadFile(Stem + ".gridfold.bc", Unit.Globals).moveInto(Unit.Folded)))
    Unit.WhyNotLoaded = StringRef(toString(std::move(E))).split('\n').first;
  Start += Clock::now() - Began;
  alarm(SecondsLeft);
}

void Verifier::launch(DeviceUnit &Unit, StringRef Picked, Dispatch Launch) {
  const StringRef Original = Picked.split(VariantMarker).first;
  const auto [Index, IsNew] = IndexOf.try_emplace(Original, Verdicts.Kernels.size());
  if (IsNew)
    Verdicts.Kernels.emplace_back().Name = Original;
  KernelVerdict &Kernel = Verdicts.Kernels[Index->second];
  ++Kernel.Launches;
  Kernel.LaunchesToVariants += isVariantName(Picked) ? 1 : 0;
  if (Settings.MaxLaunches != 0 && Kernel.Launches > Settings.MaxLaunches) {
    Kernel.WasSampled = true;
    return;
  }

  load(Unit);
  LaunchComparison Result;
  Result.Verdict = Sameness::Undecided;
  Result.Why = Unit.WhyNotLoaded;
  // A launch that has begun gets its verdict, even if the program's time runs out meanwhile.
  alarm(0);
  Launch.MaxGroups = Settings.MaxGroups;
  Launch.TimeoutSeconds = Settings.TimeoutSeconds;
  if (Unit.WhyNotLoaded.empty())
    Result = compareRuns({*Unit.Stock, Original}, {*Unit.Folded, Picked}, Launch);
  record(Kernel, Result, Picked, Launch);
  std::fwrite(Result.After.Output.data(), 1, Result.After.Output.size(), stdout);
  std::fwrite(Result.After.Errors.data(), 1, Result.After.Errors.size(), stderr);

  const Clock::time_point Now = Clock::now();
  const double SecondsLeft =
      Settings.TimeoutSeconds - std::chrono::duration<double>(Now - Start).count();
  if (SecondsLeft <= 0) {
    Verdicts.RanOutOfTime = true;
    stop();
  }
  alarm(static_cast<unsigned>(std::ceil(SecondsLeft)));
  const bool IsDue = Now - LastSaved > std::chrono::milliseconds(200);
  if (IsNew || IsDue || Result.Verdict != Sameness::Same)
    save();
  if (IsDue && sys::Process::StandardErrIsDisplayed())
    errs() << formatv("\x1b[Kgridfold: {0,-50:50} launch {1}\r", functionName(Original),
                      Kernel.Launches);
}

void Verifier::record(KernelVerdict &Kernel, const LaunchComparison &Result, StringRef Picked,
                      const Dispatch &Launch) {
  Kernel.WasSampled |= Result.Before.WasSampled;
  if (Result.Verdict == Sameness::Same) {
    ++Kernel.LaunchesCompared;
    Kernel.LaunchesWithinTolerance += Result.IsWithinTolerance ? 1 : 0;
    Kernel.OperationsBefore += Result.Before.Operations;
    Kernel.OperationsAfter += Result.After.Operations;
  }
  if (Result.Verdict <= Kernel.Verdict)
    return;
  Kernel.Verdict = Result.Verdict;
  Kernel.Why = Result.Why;
  Kernel.Picked = Picked;
  const auto &[Grid, Block] = std::tie(Launch.Grid, Launch.Block);
  Kernel.Launch = formatv("launch {0}, grid {1} x {2} x {3}, block {4} x {5} x {6}",
                          Kernel.Launches, Grid[0] / Block[0], Grid[1] / Block[1],
                          Grid[2] / Block[2], Block[0], Block[1], Block[2]);
}

void Verifier::save() {
  LastSaved = Clock::now();
  if (Error E = writeFile(Settings.Directory + VerificationFile.str(),
                          [&](raw_ostream &OS) { OS << json::Value(Verdicts); })) {
    // Older verdicts must not pass for the last word.
    errs() << "gridfold: error: " << toString(std::move(E)) << '\n';
    std::abort();
  }
}

void Verifier::giveUp(const Twine &Why) {
  Verdicts.WhyUndecided = Why.str();
  stop();
}

void Verifier::stop() {
  save();
  std::fflush(nullptr);
  _exit(0);
}

} // namespace gridfold
