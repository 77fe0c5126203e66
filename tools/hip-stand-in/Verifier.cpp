#include "Runtime.h"
#include "gridfold/Emulator/MachineProgram.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"

#include <csignal>
#include <thread>
#include <unistd.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace gridfold {

static bool HasForked = false;

static Expected<std::unique_ptr<Program>> loadFile(const std::string &Path,
                                                   GlobalAddresses &Globals, bool Quick = false) {
  auto Context = std::make_unique<LLVMContext>();
  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseIRFile(Path, Problem, *Context);
  if (!M)
    return makeError(Problem.getMessage());
  return Program::load({std::move(M), std::move(Context)}, Globals, Quick);
}

static Error loadIr(DeviceUnit &Unit) {
  if (Error E = loadFile(Unit.Stem + ".stock.bc", Unit.Globals).moveInto(Unit.Stock))
    return E;
  return loadFile(Unit.Stem + ".gridfold.bc", Unit.Globals).moveInto(Unit.Folded);
}

static Error loadMachineCode(DeviceUnit &Unit) {
  auto Load = [&](StringRef Ending, const MachineProgram *TwinOf) {
    const std::string Object = contentsOrEmpty(Unit.Stem + Ending.str());
    return MachineProgram::load({Object, ""}, TwinOf);
  };
  auto Own = Load(".gridfold.co", nullptr);
  if (!Own)
    return Own.takeError();
  if (Error E = Load(".stock.co", Own->get()).moveInto(Unit.Stock))
    return E;
  (*Own)->exportVariables(Unit.Globals);
  Unit.Folded = std::move(*Own);
  consumeError(
      loadFile(Unit.Stem + ".stock.bc", Unit.Globals, /*Quick=*/true).moveInto(Unit.Tracer));
  return Error::success();
}

std::unique_ptr<Verifier> Verifier::fromEnvironment() {
  const std::optional<std::string> Text = sys::Process::GetEnv(VerifyVariable);
  auto Settings = expectedToOptional(json::parse<VerifySettings>(Text.value_or("")));
  return Settings ? std::make_unique<Verifier>(std::move(*Settings)) : nullptr;
}

Verifier::Verifier(VerifySettings Given)
    : Settings(std::move(Given)),
      Deadline(Clock::now() + 1ms * static_cast<int64_t>(Settings.TimeoutSeconds * 1000)) {
  // The program may be stopped at any time, and what it has printed must not be lost.
  setlinebuf(stdout);
  // A child saves only its own launches.
  pthread_atfork(nullptr, nullptr, [] { HasForked = true; });
  // This stops host code that makes no launch. Signals and alarms stay the program's own. A launch
  // holds the lock, so one that has begun gets its verdict.
  std::thread([this, First = Deadline] {
    sigset_t All;
    sigfillset(&All);
    pthread_sigmask(SIG_BLOCK, &All, nullptr);
    for (std::this_thread::sleep_until(First + 1s);; std::this_thread::sleep_for(1s)) {
      const auto Held = runtime();
      stopIfLate();
    }
  }).detach();
}

void Verifier::load(DeviceUnit &Unit) {
  if (Unit.Folded || !Unit.WhyNotLoaded.empty())
    return;
  const Clock::time_point Began = Clock::now();
  Unit.readFigures(directory());
  Error E = Unit.Stem.empty()  ? makeError("its source was not in the command")
            : Settings.Machine ? loadMachineCode(Unit)
                               : loadIr(Unit);
  Unit.WhyNotLoaded = StringRef(toString(std::move(E))).split('\n').first;
  Deadline += Clock::now() - Began;
}

std::optional<LaunchComparison> Verifier::judge(const Symbol *Stock, const Symbol &Picked,
                                                const hipLaunchConfig_t &Launch,
                                                void *const *Arguments, uint64_t Number) {
  const std::string Ours = refusalOf(Launch, Picked.Unit->figuresOf(Picked.Name)).Why;
  const std::string Theirs =
      Stock ? refusalOf(Launch, Stock->Unit->figuresOf(Stock->Name, /*OfStock=*/true)).Why
            : "its kernel is no longer registered";
  if (!Ours.empty() && !Theirs.empty())
    return LaunchComparison{Sameness::Refused, Theirs};
  if (!Stock || Ours != Theirs)
    return LaunchComparison{Sameness::Different,
                            formatv("the launch is refused only {0} gridfold: {1}",
                                    Ours.empty() ? "without" : "with", Ours + Theirs)};
  if (Settings.MaxLaunches != 0 && Number > Settings.MaxLaunches)
    return std::nullopt;
  stopIfLate();
  DeviceUnit &Unit = *Stock->Unit;
  for (DeviceUnit *Each : {&Unit, Picked.Unit}) {
    load(*Each);
    if (!Each->Folded)
      return LaunchComparison{Sameness::Undecided, Each->WhyNotLoaded};
  }
  Dispatch Run{.Block = Launch.Block,
               .DynamicLds = Launch.SharedBytes,
               .Arguments = Arguments,
               .MaxGroups = Settings.MaxGroups,
               .TimeoutSeconds = Settings.TimeoutSeconds};
  for (unsigned D = 0; D < NumDims; ++D)
    Run.Grid[D] = Launch.Grid[D] * Launch.Block[D];
  return compareRuns({*Unit.Stock, Stock->Name}, {*Picked.Unit->Folded, Picked.Name}, Run,
                     Settings.Machine ? Unit.Tracer.get()
                                      : static_cast<Program *>(Unit.Stock.get()));
}

void Verifier::launch(const Symbol *Stock, const Symbol &Chosen, const hipLaunchConfig_t &Launch,
                      void *const *Arguments) {
  if (std::exchange(HasForked, false))
    IndexOf.clear(), Verdicts = {};
  const StringRef Picked = Chosen.Name;
  const StringRef Original = Picked.split(VariantMarker).first;
  const auto Known = IndexOf.find(Original);
  const bool IsNew = Known == IndexOf.end();
  const std::optional<LaunchComparison> Result = judge(
      Stock, Chosen, Launch, Arguments, IsNew ? 1 : Verdicts.Kernels[Known->second].Launches + 1);
  if (IsNew) {
    IndexOf[Original] = Verdicts.Kernels.size();
    Verdicts.Kernels.emplace_back().Name = Original;
  }
  KernelVerdict &Kernel = Verdicts.Kernels[IndexOf[Original]];
  ++Kernel.Launches;
  Kernel.LaunchesToVariants += isVariantName(Picked) ? 1 : 0;
  auto Taken = find_if(Kernel.Taken, [&](const TakenKernel &K) { return K.Name == Picked; });
  ++(Taken == Kernel.Taken.end() ? Kernel.Taken.emplace_back(TakenKernel{Picked.str()}) : *Taken)
        .Launches;
  const bool IsSampled = !Result || Result->Before.WasSampled;
  // The program may abort as soon as it finds work missing.
  const bool IsUrgent = IsSampled && (Result || !Kernel.WasSampled);
  Kernel.WasSampled |= IsSampled;
  if (!Result)
    return IsUrgent ? save() : void();
  std::fwrite(Result->After.Output.data(), 1, Result->After.Output.size(), stdout);
  std::fwrite(Result->After.Errors.data(), 1, Result->After.Errors.size(), stderr);
  if (Result->Verdict == Sameness::Same) {
    ++Kernel.LaunchesCompared;
    Kernel.LaunchesWithinTolerance += Result->IsWithinTolerance ? 1 : 0;
    Kernel.OperationsBefore += Result->Before.Operations;
    Kernel.OperationsAfter += Result->After.Operations;
    Kernel.Before += Result->Before.Counts;
    Kernel.After += Result->After.Counts;
  }
  const bool IsWorse = Result->Verdict > Kernel.Verdict;
  if (IsWorse || (Kernel.Verdict == Sameness::Same && isVariantName(Picked)))
    Kernel.Picked = Picked;
  if (IsWorse) {
    Kernel.Verdict = Result->Verdict;
    Kernel.Why = Result->Why;
    Kernel.Launch = formatv("launch {0}, grid {1:$[ x ]}, block {2:$[ x ]}", Kernel.Launches,
                            make_range(Launch.Grid.begin(), Launch.Grid.end()),
                            make_range(Launch.Block.begin(), Launch.Block.end()));
  }
  const bool IsDue = Clock::now() - LastSaved > 200ms;
  if (IsNew || IsDue || IsWorse || IsUrgent)
    save();
  if (IsDue && sys::Process::StandardErrIsDisplayed())
    errs() << formatv("\x1b[Kgridfold: {0,-50:50} launch {1}\r", functionName(Original),
                      Kernel.Launches);
}

void Verifier::save() {
  if (HasForked)
    Verdicts.Kernels.clear();
  LastSaved = Clock::now();
  if (Error E = writeFile(formatv("{0}{1}{2}", directory(), VerificationFile, getpid()).str(),
                          [&](raw_ostream &OS) { OS << json::Value(Verdicts); })) {
    // Older verdicts must not pass for the last word.
    errs() << "gridfold: error: " << toString(std::move(E)) << '\n';
    std::abort();
  }
}

void Verifier::stopIfLate() {
  Verdicts.RanOutOfTime = Clock::now() > Deadline;
  if (Verdicts.RanOutOfTime)
    giveUp("the time ran out");
}

void Verifier::giveUp(const Twine &Why) {
  Verdicts.WhyUndecided = Why.str();
  save();
  // Another thread may be holding the stream.
  if (ftrylockfile(stdout) == 0)
    std::fflush(stdout);
  _exit(0);
}

} // namespace gridfold
