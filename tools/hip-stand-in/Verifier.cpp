#include "Runtime.h"
#include "gridfold/Emulator/MachineProgram.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Launch/Widening.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"

#include <csignal>
#include <dlfcn.h>
#include <link.h>
#include <thread>
#include <unistd.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace gridfold {

static bool HasForked = false;

static Expected<std::unique_ptr<Program>>
loadFile(const std::string &Path, GlobalAddresses &Globals, bool IsStock, bool Quick = false) {
  auto Context = std::make_unique<LLVMContext>();
  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseIRFile(Path, Problem, *Context);
  if (!M)
    return makeError(Problem.getMessage());
  return Program::load({std::move(M), std::move(Context)}, Globals, Quick, /*IsWatched=*/IsStock);
}

static Error loadIr(DeviceUnit &Unit) {
  if (Error E =
          loadFile(Unit.Stem + ".stock.bc", Unit.Globals, /*IsStock=*/true).moveInto(Unit.Stock))
    return E;
  return loadFile(Unit.Stem + ".gridfold.bc", Unit.Globals, /*IsStock=*/false)
      .moveInto(Unit.Folded);
}

static Error loadBuilt(DeviceUnit &Unit, StringRef Processor) {
  if (Unit.Object.empty())
    return makeError("its file has no machine code" +
                     (Processor.empty() ? "" : " for " + Processor));
  auto Code = MachineProgram::load({Unit.Object, ""});
  if (!Code)
    return Code.takeError();
  (*Code)->exportVariables(Unit.Globals);
  Unit.Stock = Unit.Folded = std::move(*Code);
  return Error::success();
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
  consumeError(loadFile(Unit.Stem + ".stock.bc", Unit.Globals, /*IsStock=*/true, /*Quick=*/true)
                   .moveInto(Unit.Tracer));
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
    for (;;) {
      std::this_thread::sleep_for(1s);
      // A fork must not find the lock taken for nothing.
      if (Clock::now() < std::min(First + 1s, SampleEnd.load()))
        continue;
      const auto Held = runtime();
      stopIfLate();
      Verdicts.StoppedAfterSample = Clock::now() >= SampleEnd.load();
      if (Verdicts.StoppedAfterSample)
        stop();
    }
  }).detach();
}

// Each process adds whole lines to the one file.
void Verifier::noteKernel(DeviceUnit &Unit, StringRef Name) {
  // This also picks the GPU. A vendor's library registers earlier, and may list any GPU first.
  if (isVariantName(Name))
    Unit.readFigures(&Settings);
  if (Unit.figuresOf(Name).isStub())
    return;
  // A launch takes a wide variant or the plain one, by its size. Either will do for the sample.
  if (!isWideName(Name) && IsSampled.try_emplace(Name, false).second)
    ++LeftToSample;
  if (isVariantName(Name) && !isWideName(Name))
    noteSampled(Name.split(VariantMarker).first, Settings.MaxLaunches);
  SampleEnd = Clock::time_point::max();
  std::error_code EC;
  raw_fd_ostream OS(Settings.Directory + RegisteredFile.str(), EC, sys::fs::OF_Append);
  OS << Name.str() + '\n';
  OS.close();
  if (EC || OS.has_error())
    giveUp("the list of kernels could not be written");
}

void Verifier::noteSampled(StringRef Symbol, uint64_t Number) {
  if (Settings.MaxLaunches == 0 || Number > Settings.MaxLaunches)
    return;
  const auto [Own, IsNew] = IsSampled.try_emplace(Symbol, true);
  if (!IsNew && Number == Settings.MaxLaunches && !std::exchange(Own->second, true))
    --LeftToSample;
  // With work missing from its results, a program may never end. One that is about to may do so.
  if (LeftToSample == 0)
    SampleEnd = Clock::now() + 5s;
}

void Verifier::load(DeviceUnit &Unit) {
  if (Unit.Folded || !Unit.WhyNotLoaded.empty())
    return;
  const Clock::time_point Began = Clock::now();
  Unit.readFigures(&Settings);
  Error E = Settings.IsBuilt    ? loadBuilt(Unit, Settings.Processor)
            : Unit.Stem.empty() ? makeError("its source was not in the command")
            : Settings.Machine  ? loadMachineCode(Unit)
                                : loadIr(Unit);
  Unit.WhyNotLoaded = StringRef(toString(std::move(E))).split('\n').first;
  Deadline += Clock::now() - Began;
}

std::optional<LaunchComparison> Verifier::judge(const Symbol *Stock, const Symbol &Picked,
                                                const hipLaunchConfig_t &Launch,
                                                void *const *Arguments, uint64_t Number) {
  const std::string Ours = refusalOf(Launch, Picked.Unit->figuresOf(Picked.Name)).Why;
  const hipLaunchConfig_t Asked = isWideName(Picked.Name) ? askedFor(Launch, Arguments) : Launch;
  const std::string Theirs =
      Stock ? refusalOf(Asked, Stock->Unit->figuresOf(Stock->Name, /*OfStock=*/true)).Why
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
  const auto DispatchOf = [&](const hipLaunchConfig_t &Sizes) {
    Dispatch Run{.Block = Sizes.Block,
                 .DynamicLds = Sizes.SharedBytes,
                 .Arguments = Arguments,
                 .MaxGroups = Settings.MaxGroups,
                 // The guard's rule for the length of a row leaves only this power of two.
                 .Bundle = bit_ceil(divideCeil(Sizes.Grid[0], Launch.Grid[0])),
                 .TimeoutSeconds = Settings.TimeoutSeconds,
                 .IsOneBuild = Settings.IsBuilt};
    for (unsigned D = 0; D < NumDims; ++D)
      Run.Grid[D] = Sizes.Grid[D] * Sizes.Block[D];
    return Run;
  };
  constexpr uint64_t ThoroughLaunches = 2;
  const bool IsThorough = Number <= ThoroughLaunches;
  KernelOf Reference{*Unit.Stock, Stock->Name, DispatchOf(Asked)};

  const bool HasLds =
      Asked.SharedBytes + Unit.figuresOf(Stock->Name, /*OfStock=*/true).LdsBytes != 0;
  // Machine code cannot tell an atomic load from a plain one, so where there is IR that decides.
  Reference.Launch.Checks = {true, IsThorough || (HasLds && !Unit.Tracer), IsMemoryWhole};
  withdrawHarmless(Reference);
  return compareRuns(
      Reference, {*Picked.Unit->Folded, Picked.Name, DispatchOf(Launch)},
      Settings.Machine ? Unit.Tracer.get() : static_cast<Program *>(Unit.Stock.get()), IsThorough);
}

void Verifier::withdrawHarmless(const KernelOf &Next) {
  if (!LastFaulty || !IsMemoryWhole)
    return;
  std::vector<Finding> &Found = Verdicts.Kernels[*LastFaulty].Findings;
  erase_if(Found,
           [&](const Finding &F) { return !F.Spoilt.empty() && picksAround(Next, F.Spoilt); });
  for (Finding &Each : Found)
    Each.Spoilt.clear();
  save();
}

/// Of a call in the program or in one of its libraries.
static SourceLine lineOfCall(const void *Return) {
  Dl_info Unused{};
  link_map *Library = nullptr;
  if (!Return ||
      dladdr1(Return, &Unused, reinterpret_cast<void **>(&Library), RTLD_DL_LINKMAP) == 0)
    return {};
  const auto File = expectedToOptional(object::ObjectFile::createObjectFile(
      *Library->l_name != 0 ? Library->l_name : "/proc/self/exe"));
  return File ? SourceLine::of(*DWARFContext::create(*File->getBinary()),
                               reinterpret_cast<uintptr_t>(Return) - 1 - Library->l_addr)
              : SourceLine();
}

/// Returns whether any was new.
static bool keepFindings(ArrayRef<Finding> Found, function_ref<std::string()> Launch,
                         KernelVerdict &Kernel) {
  constexpr size_t MaxFindings = 20;
  const size_t Before = Kernel.Findings.size();
  for (Finding Each : Found) {
    if (Each.IsDoubtful || Kernel.Findings.size() == MaxFindings ||
        any_of(Kernel.Findings, [&](const Finding &Earlier) { return Each.repeats(Earlier); }))
      continue;
    Each.AllocatedAt = lineOfCall(Each.Allocator);
    Each.Launch = Launch();
    Kernel.Findings.push_back(std::move(Each));
  }
  return Kernel.Findings.size() != Before;
}

void Verifier::launch(const Symbol *Stock, const Symbol &Chosen, const hipLaunchConfig_t &Launch,
                      void *const *Arguments) {
  if (std::exchange(HasForked, false))
    IndexOf.clear(), LastFaulty.reset(), Verdicts = {};
  const StringRef Picked = Chosen.Name;
  const StringRef Original = Picked.split(VariantMarker).first;
  const auto [Known, IsNew] = IndexOf.try_emplace(Original, Verdicts.Kernels.size());
  const size_t Index = Known->second;
  const auto IsPicked = [&](const TakenKernel &K) { return K.Name == Picked; };
  uint64_t Earlier = 0;
  for (const TakenKernel &K :
       IsNew ? ArrayRef<TakenKernel>() : ArrayRef(Verdicts.Kernels[Index].Taken))
    Earlier += IsPicked(K) ? K.Launches : 0;
  const std::optional<LaunchComparison> Result =
      judge(Stock, Chosen, Launch, Arguments, Earlier + 1);
  if (uint64_t Slot = 0; isWideName(Picked) && to_integer(Picked.rsplit('.').second, Slot)) {
    noteSampled(formatv("{0}.{1}", Picked.rsplit('.').first, Slot - WideSlots).str(), Earlier + 1);
    noteSampled(Original, Earlier + 1);
  }
  noteSampled(Picked, Earlier + 1);
  if (IsNew)
    Verdicts.Kernels.emplace_back().Name = Original;
  KernelVerdict &Kernel = Verdicts.Kernels[Index];
  ++Kernel.Launches;
  Kernel.LaunchesToVariants += isVariantName(Picked) ? 1 : 0;
  TakenKernel &Taken = Earlier == 0 ? Kernel.Taken.emplace_back(TakenKernel{Picked.str()})
                                    : *find_if(Kernel.Taken, IsPicked);
  ++Taken.Launches;
  Taken.Compared += Result && is_contained({Sameness::Same, Sameness::Different}, Result->Verdict);
  const bool IsSampled = !Result || Result->Before.WasSampled;
  // The program may abort as soon as it finds work missing.
  const bool IsUrgent = IsSampled && (Result || !Kernel.WasSampled);
  Kernel.WasSampled |= IsSampled;
  IsMemoryWhole &= !IsSampled && Result->Verdict != Sameness::Undecided;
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
  const auto Describe = [&] {
    const hipLaunchConfig_t Asked = isWideName(Picked) ? askedFor(Launch, Arguments) : Launch;
    return formatv("launch {0}, grid {1:$[ x ]}, block {2:$[ x ]}", Kernel.Launches,
                   make_range(Asked.Grid.begin(), Asked.Grid.end()),
                   make_range(Asked.Block.begin(), Asked.Block.end()))
        .str();
  };
  if (IsWorse) {
    Kernel.Verdict = Result->Verdict;
    Kernel.Why = Result->Why;
    Kernel.Launch = Describe();
  }
  const bool HasNews = keepFindings(Result->Findings, Describe, Kernel);
  LastFaulty = HasNews ? std::optional(Index) : std::nullopt;
  const bool IsDue = Clock::now() - LastSaved > 200ms;
  if (Earlier == 0 || IsDue || IsWorse || IsUrgent || HasNews)
    save();
  if (IsDue && sys::Process::StandardErrIsDisplayed())
    errs() << formatv("\x1b[Kgridfold: {0,-50:50} launch {1}\r", functionName(Original),
                      Kernel.Launches);
}

void Verifier::save() {
  if (HasForked)
    Verdicts.Kernels.clear();
  LastSaved = Clock::now();
  Verdicts.Processor = Settings.Processor;
  // A process keeps its id when it starts another program.
  if (Error E = writeFile(formatv("{0}{1}{2:d20}{3}", Settings.Directory, VerificationFile,
                                  Born.time_since_epoch().count(), getpid())
                              .str(),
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
  stop();
}

void Verifier::stop() {
  save();
  // Another thread may be holding the stream.
  if (ftrylockfile(stdout) == 0)
    std::fflush(stdout);
  _exit(0);
}

} // namespace gridfold
