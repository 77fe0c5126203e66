#include "Compile.h"

#include "JobEdits.h"
#include "SpirvSource.h"

#include "gridfold/AMDGPU/ModuleFile.h"
#include "gridfold/HIPHost/HostCode.h"
#include "gridfold/Passes/Exchange.h"
#include "gridfold/Passes/Pipeline.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Isolated.h"

#include "llvm/ADT/FunctionExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace gridfold {
namespace {

struct Progress : Job {
  bool IsStandIn = false;
  std::unique_ptr<RunningJob> Process = {};
  /// A call that was taken, and is to be taken again.
  std::optional<Call> Parked = {};
  /// What it waits for until its turn.
  unique_function<Error()> Resume = {};
  std::unique_ptr<SpirvSource> Spirv = {};
};

struct Source {
  const SourceUnit &Unit;
  std::optional<LaunchManifest> Launches = {};
  bool IsDecided = false;
  /// For each GPU that has kernels.
  std::vector<ModuleDecisions> Decided = {};
  std::vector<Route> Routes = {};
  /// How many of its jobs have left their kernels to a link.
  size_t LeftToLink = 0;

  /// A name that one GPU lacks must never be registered.
  bool hasGuards() const { return Decided.size() == Unit.DeviceJobs.size(); }
  ModuleDecisions agreedFor(StringRef Processor) const {
    const auto Own = find_if(Decided, [&](const auto &D) { return D.Processor == Processor; });
    return Own == Decided.end() ? ModuleDecisions() : withOnly(Routes, *Own);
  }
};

/// Only the report needs those, and the sites.
ModuleDecisions withoutFigures(ModuleDecisions Module) {
  for (KernelDecision &Kernel : Module.Kernels) {
    Kernel.Sites.clear();
    Kernel.Before = Kernel.After = std::nullopt;
    for (VariantDecision &Variant : Kernel.Variants)
      Variant.Before = Variant.After = std::nullopt;
  }
  return Module;
}

class Compile {
public:
  Compile(const LauncherOptions &Options, const Plan &P, Workspace &Space, bool WantsEverySite,
          CompileResult &Result)
      : Options(Options), P(P), Space(Space), WantsEverySite(WantsEverySite), Result(Result) {
    for (const SourceUnit &Unit : P.Units)
      Sources.push_back({Unit});
  }

  Error run(std::vector<Job> List) {
    // Every job must see the same facts, even if a recording ends meanwhile.
    if (!Options.Facts.empty())
      if (const std::error_code EC = sys::fs::copy_file(Options.Facts, Space.path("facts")))
        return fileError(Options.Facts, "cannot copy: " + EC.message());
    for (Job &Each : List)
      Jobs.push_back({std::move(Each)});
    for (Progress &J : Jobs)
      if (Error E = finish(J))
        return E;
    for (Source &S : Sources) {
      if (Error E = WantsEverySite ? readLaunchesOf(S) : Error::success())
        return E;
      if (S.Launches) {
        append_range(Result.Report.Sites, S.Launches->Sites);
        append_range(Result.Report.Unread, S.Launches->Unread);
      }
      for (const ModuleDecisions &Module : S.Decided)
        record(S.hasGuards() ? Module : S.agreedFor(Module.Processor));
    }
    for (auto &ByProcessor : make_second_range(Reported)) {
      append_range(Result.Report.Sites, ByProcessor.begin()->second.GivenSites);
      Result.Report.Sources.emplace_back();
      for (ModuleDecisions &Module : make_second_range(ByProcessor))
        Result.Report.Sources.back().push_back(std::move(Module));
    }
    return Error::success();
  }

private:
  /// Lets \p J run to its end.
  Error finish(Progress &J) {
    const auto Own = find_if(Sources, [&](const Source &S) {
      return S.Unit.HostJob == J.Listed || is_contained(S.Unit.DeviceJobs, J.Listed);
    });
    Source *S = Own == Sources.end() ? nullptr : &*Own;
    const bool IsHost = S && S->Unit.HostJob == J.Listed;
    if (Error E = S && (IsHost ? S->Unit.IsFinishedByLink : !S->Unit.IsFinishedByLink)
                      ? decide(*S)
                      : Error::success())
      return E;
    if (Error E =
            IsHost && (!S->IsDecided || WantsEverySite) ? readLaunchesOf(*S) : Error::success())
      return E;
    if (Error E = serve(J))
      return E;
    if (isSpirvFrontEnd(J.Listed)) {
      if (Error E = openSpirv(J))
        return E;
      if (!S && J.Spirv->hasKernels())
        record(J.Spirv->adopt({}));
      if (Error E = S ? J.Spirv->write(S->agreedFor(SpirvProcessor), tagOf(S->Unit))
                      : J.Spirv->write({}, 0))
        return E;
    }
    if (J.Process) {
      Result.Output += J.Process->Printed[0];
      Result.Errors += J.Process->Printed[1];
    }
    J.Process.reset();
    return J.Afterwards ? J.Afterwards() : Error::success();
  }

  Error serve(Progress &J) {
    while (!J.Run.Command.empty()) {
      if (Error E = J.Resume ? std::exchange(J.Resume, {})() : Error::success())
        return E;
      std::optional<Call> Next;
      if (Error E = nextCall(J).moveInto(Next); E || !Next)
        return E;
      if (Error E = answer(J, std::move(*Next)))
        return E;
    }
    return Error::success();
  }

  Error answer(Progress &J, Call C) {
    // A compiler cache may respell the path on its way to the compiler.
    const auto Own = find_if(Sources, [&](const Source &S) {
      return json::fixUTF8(S.Unit.Source) == C.Hello.Source ||
             sys::fs::equivalent(P.resolve(S.Unit.Source), P.resolve(C.Hello.Source));
    });
    Source *S = Own == Sources.end() ? nullptr : &*Own;
    if (C.Hello.From == Greeting::HostStart) {
      C.Line.send(false);
    } else if (C.Hello.From == Greeting::HostEnd) {
      if (Error E = S && C.Hello.HasKernels ? decide(*S) : Error::success())
        return E;
      C.Line.send(GuardSettings{S ? tagOf(S->Unit) : 0, Options.GraphsAreFixed});
      std::vector<ModuleDecisions> Agreed;
      if (S && S->hasGuards())
        for (const ModuleDecisions &Module : S->Decided)
          Agreed.push_back(withoutFigures(withOnly(S->Routes, Module)));
      sendDecisions(C.Line, Agreed);
    } else if (S && S->Unit.IsFinishedByLink) {
      if (C.Hello.From == Greeting::DeviceLink)
        return decideAtLink(J, C, *S);
      ++S->LeftToLink;
      C.Line.send(DeviceOrders{.Task = DeviceOrders::LeaveToLink});
    } else if (S && !S->IsDecided) {
      J.Parked = std::move(C);
      if (Error E = decide(*S))
        return E;
      if (J.Parked)
        return makeError("the compiler runs a job that it did not list");
    } else {
      Expected<ModuleDecisions> Decided = askToDecide(J, C, ordersFor(S));
      if (!Decided)
        return Decided.takeError();
      if (!S)
        record(*Decided);
      return conclude(J, C, S ? S->agreedFor(C.Hello.Processor) : *Decided);
    }
    return Error::success();
  }

  /// The host's own job is parsed only once if it can wait for the device code.
  Error readLaunchesOf(Source &S) {
    if (S.Launches)
      return Error::success();
    std::string Bitcode = Space.path("host.bc");
    if (Progress *Host = listed(S.Unit.HostJob); Host && !Host->Process && canWait(S.Unit)) {
      const std::string Binary = makeWait(Host->Run.Command);
      std::optional<Call> C;
      if (Error E = nextCall(*Host).moveInto(C))
        return E;
      if (!C)
        return fileError(S.Unit.Source, "the plugin did not run in its host job");
      C->Line.send(true);
      if (Error E = Host->Process->receive<bool>(C->Line).takeError())
        return E;
      Bitcode = Host->Process->Socket + HostBitcodeSuffix.str();
      Host->Resume = [=, this, C = std::move(*C)] {
        const std::string Link = Host->Process->Socket + BinarySuffix.str();
        const std::error_code EC =
            Binary.empty() ? std::error_code() : sys::fs::create_link(P.resolve(Binary), Link);
        C.Line.send(!Binary.empty());
        return errorCodeToError(EC);
      };
    } else if (Error E = serve(standIn(frontEndOnly(S.Unit, Bitcode)))) {
      return E;
    }
    const auto Read = [&]() -> Expected<std::string> {
      LLVMContext Context;
      auto M = readModule(Bitcode, Context);
      if (!M)
        return M.takeError();
      return formatv("{0}", json::Value(readLaunches(*M->release()))).str();
    };
    Expected<std::string> Text = IsolatedTask(Read, PipelineOptions().TrialDeadline).wait();
    std::ignore = sys::fs::remove(Bitcode);
    if (!Text)
      return fileError(S.Unit.Source,
                       "its launches could not be read: " + toString(Text.takeError()));
    return json::parse<LaunchManifest>(*Text).moveInto(S.Launches);
  }

  /// The GPUs decide in the order of their jobs, however those are run, since each is told what the
  /// host will pass to the earlier ones.
  Error decide(Source &S) {
    if (S.IsDecided)
      return Error::success();
    if (S.Decided.size() != S.LeftToLink)
      return fileError(S.Unit.Source, "the plugin did not run in its device link");
    for (auto Rest = ArrayRef(S.Unit.DeviceJobs); !Rest.empty() && !S.Unit.IsFinishedByLink;
         Rest = Rest.drop_front()) {
      for (const CommandLine &Soon : Rest.take_front(P.ParallelJobs))
        if (Error E = listed(Soon) ? start(*listed(Soon)) : Error::success())
          return E;
      if (Error E = decideFor(Rest.front(), S))
        return E;
    }
    if (S.hasGuards())
      S.Routes = agreeOnRoutes(S.Decided);
    S.IsDecided = true;
    return Error::success();
  }

  Error decideFor(const CommandLine &Listed, Source &S) {
    Progress *Own = listed(Listed);
    for (Progress &Driver : Jobs)
      if (Driver.Parked && Driver.Parked->Hello.Processor == processorOf(Listed))
        Own = &Driver;
    Progress *J = Own ? Own : &standIn(withPlugin(asBitcodeJob(Listed, "/dev/null")));
    const SpirvSource *Spirv = nullptr;
    if (isSpirvFrontEnd(Listed)) {
      if (Error E = openSpirv(*J))
        return E;
      Spirv = J->Spirv.get();
      if (!Spirv->canHaveVariants()) {
        if (Spirv->hasKernels())
          S.Decided.push_back(Spirv->adopt({}));
        return Error::success();
      }
      J = &standIn(withPlugin(Spirv->trialJob()));
    }
    // A job without kernels ends without a call.
    std::optional<Call> C;
    if (Error E = nextCall(*J).moveInto(C); E || !C)
      return E;
    if (Error E = readLaunchesOf(S))
      return E;
    DeviceOrders Orders = ordersFor(&S);
    // Which job of a driver calls first may be chance, and must not show in the output.
    if (J->Listed.empty() && !J->IsStandIn && (S.Unit.DeviceJobs.size() > 1 || tagOf(S.Unit) != 0))
      Orders.Task = DeviceOrders::DecideOnCopy;
    else if (!J->IsStandIn && !is_contained(J->Run.Command, "-emit-llvm-bc") &&
             linksMoreObjects(P, Listed, Space))
      Orders.Task = DeviceOrders::KeepObjects;
    if (Spirv) {
      Orders.Input.Choice.IsPortable = true;
      Orders.Input.Choice.LinkFollows = false;
      Orders.Input.Others.clear();
    }
    Expected<ModuleDecisions> Decided = askToDecide(*J, *C, Orders);
    if (!Decided)
      return Decided.takeError();
    S.Decided.push_back(Spirv ? Spirv->adopt(std::move(*Decided)) : std::move(*Decided));
    if (J->IsStandIn)
      J->Process.reset();
    else
      J->Resume = [this, J, &S, C = std::move(*C)] {
        return conclude(*J, C, S.agreedFor(C.Hello.Processor));
      };
    return Error::success();
  }

  /// One process runs the links of all the GPUs, so none can wait for another.
  Error decideAtLink(Progress &J, const Call &C, Source &S) {
    if (Error E = readLaunchesOf(S))
      return E;
    DeviceOrders Orders = ordersFor(&S);
    // The order of their calls is then chance.
    if (P.ParallelJobs > 1)
      Orders.Input.Others.clear();
    const bool HasOthers = std::exchange(Orders.Input.Choice.NeedsPlaceholders, false);
    Expected<ModuleDecisions> Decided = askToDecide(J, C, Orders);
    if (!Decided)
      return Decided.takeError();
    const ModuleDecisions Own = withOnly(agreeOnRoutes(*Decided), *Decided);
    const auto Later = find_if(S.Decided, [&](const auto &D) {
      return P.ParallelJobs > 1 && D.Processor > Own.Processor;
    });
    return conclude(J, C, *S.Decided.insert(Later, HasOthers ? withStubs(Own) : Own));
  }

  DeviceOrders ordersFor(const Source *S) const {
    DeviceOrders Orders{Options.Only, Options.Skip, Options.Facts, !Options.Report.empty()};
    DecisionInput &Input = Orders.Input;
    Input.Choice = {Options.MinGain, S && S->Unit.DeviceJobs.size() > 1, P.LeavesBitcode};
    Input.Choice.AllowsWide = !Options.NoWide;
    Input.GraphsAreFixed = Options.GraphsAreFixed;
    if (S) {
      Input.Hints = S->Launches;
      Input.UnitTag = tagOf(S->Unit);
      if (!S->IsDecided)
        append_range(Input.Others, map_range(S->Decided, withoutFigures));
      Orders.Task = S->IsDecided ? DeviceOrders::Apply : DeviceOrders::KeepIR;
    }
    return Orders;
  }

  static Expected<ModuleDecisions> askToDecide(Progress &J, const Call &C,
                                               const DeviceOrders &Orders) {
    C.Line.send(Orders);
    sendDecisions(C.Line, Orders.Input.Others);
    std::string Failure = OutOfTime.str();
    if (J.Process->waitFor(C.Line.socket(), trialDeadline())) {
      auto Decided = J.Process->receive(C.Line, receiveDecisions);
      if (!Decided)
        return Decided.takeError();
      Failure = Decided->front().Failure;
      if (Failure.empty())
        return std::move(Decided->front());
    }
    return makeError("a trial compile failed: " + StringRef(Failure).split('\n').first);
  }

  Error conclude(Progress &J, const Call &C, const ModuleDecisions &Agreed) {
    sendDecisions(C.Line, Options.Report.empty() ? withoutFigures(Agreed) : Agreed);
    return Options.Report.empty() ? Error::success()
                                  : J.Process->receive<ModuleNotes>(C.Line).moveInto(
                                        Result.Report.Notes.emplace_back());
  }

  void record(ModuleDecisions Module) {
    Reported[Module.Source][Module.Processor] = std::move(Module);
  }

  Error openSpirv(Progress &J) {
    if (J.Spirv)
      return Error::success();
    if (Error E = serve(J))
      return E;
    J.Spirv = std::make_unique<SpirvSource>(J.Listed, P, Space);
    return J.Spirv->read(P.resolve(valueOf(J.Run.Command, "-o")), J.Process->Printed[0]);
  }

  Progress *listed(const CommandLine &Listed) {
    const auto Own = find_if(Jobs, [&](const Progress &J) { return J.Listed == Listed; });
    return Own == Jobs.end() ? nullptr : &*Own;
  }

  Progress &standIn(CommandLine Command) {
    return StandIns.emplace_back(Job{{.Command = std::move(Command), .Directory = P.Directory}},
                                 /*IsStandIn=*/true);
  }

  CommandLine withPlugin(const CommandLine &Command) const {
    return withFlags(Command, {"-fpass-plugin=" + Options.Plugin});
  }

  Error start(Progress &J) {
    if (J.Process)
      return Error::success();
    std::string Socket = Space.uniquePath();
    if (!Options.Facts.empty())
      if (const std::error_code EC = sys::fs::create_link("facts", Socket + FactsSuffix.str()))
        return errorCodeToError(EC);
    J.Run.Environment.emplace_back(CrashFilesVariable, Space.directory());
    return RunningJob::start(J.Run, std::move(Socket), Space).moveInto(J.Process);
  }

  /// Starts \p J if need be. Nothing if it has ended well.
  Expected<std::optional<Call>> nextCall(Progress &J) {
    if (Error E = start(J))
      return E;
    if (J.Parked)
      return std::exchange(J.Parked, std::nullopt);
    Expected<std::optional<Call>> Next = J.Process->nextCall();
    Result.WasCalled |= Next && Next->has_value();
    return Next;
  }

  const LauncherOptions &Options;
  const Plan &P;
  Workspace &Space;
  bool WantsEverySite;
  CompileResult &Result;
  std::vector<Source> Sources;
  std::vector<Progress> Jobs;
  std::list<Progress> StandIns;
  /// By source and by processor.
  std::map<std::string, std::map<std::string, ModuleDecisions>> Reported;
};

} // namespace

Error runJobs(std::vector<Job> Jobs, const LauncherOptions &Options, const Plan &P,
              Workspace &Space, bool WantsEverySite, CompileResult &Into) {
  if (!sys::fs::exists(Options.Plugin))
    return makeError("the plugin " + Options.Plugin + " is missing");
  return Compile(Options, P, Space, WantsEverySite, Into).run(std::move(Jobs));
}

} // namespace gridfold
