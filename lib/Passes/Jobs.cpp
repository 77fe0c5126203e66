#include "Jobs.h"

#include "QuietVariants.h"
#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Compat/Host.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Diagnose/Diagnose.h"
#include "gridfold/HIPHost/HipRuntime.h"
#include "gridfold/Passes/LaunchFaults.h"
#include "gridfold/Passes/Stages.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Variants/ApplyFacts.h"

#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Support/FileSystem.h"

#include <malloc.h>

using namespace llvm;

namespace gridfold {
namespace {

/// The linker gives each module the same name, although a command may link one for each source.
constexpr StringLiteral SourceMetadata = "gridfold.source";

void addString(Module &M, StringRef List, StringRef Text) {
  M.getOrInsertNamedMetadata(List)->addOperand(
      MDNode::get(M.getContext(), MDString::get(M.getContext(), Text)));
}

/// An error fails the compile, which the launcher then repeats without us.
void report(Module &M, Error E) {
  if (E)
    M.getContext().emitError("gridfold: " + toString(std::move(E)));
}

/// Opens a conversation, and sets \p Answer to the launcher's first message.
template <typename T>
Error call(const std::string &Socket, const Greeting &Hello, std::optional<Channel> &Launcher,
           T &Answer) {
  if (Error E = Channel::connect(Socket).moveInto(Launcher))
    return E;
  Launcher->send(Hello);
  // Clang has freed its syntax tree, and other jobs can use that memory while this one waits.
  malloc_trim(0);
  return Launcher->receive<T>().moveInto(Answer);
}

/// Returns the launches that the file adds to \p Input.
std::vector<LaunchSite> addFacts(const Facts &Known, StringRef Name, Module &M,
                                 DecisionInput &Input, std::vector<std::string> &Problems) {
  std::vector<LaunchSite> Given = hintsFrom(Known, M, Problems);
  if (any_of(make_second_range(Known.Kernels), [](const KernelFacts &Kernel) {
        return any_of(Kernel.Launches, [](const LaunchFact &L) { return L.Count != 0; });
      }))
    Input.Recorded.emplace();
  for (LaunchSite &Site : Given) {
    Site.File = Name;
    if (Input.Recorded)
      Input.Recorded->insert(Site.Kernel);
  }
  Input.Slower = slowerVariants(Known, M);
  append_range(Input.Hints->Sites, Given);
  return Given;
}

/// Adds a warning to \p Decided for each that is proven.
std::vector<FunctionNotes> faultsOf(Module &M, ArrayRef<LaunchSite> Sites,
                                    ModuleDecisions &Decided) {
  StringMap<uint64_t> StaticLds;
  for (const KernelDecision &Kernel : Decided.Kernels)
    if (Kernel.After)
      StaticLds[Kernel.Name] = Kernel.After->LdsBytes;
  std::vector<FunctionNotes> Notes;
  for (const auto &[Kernel, Fault, IsProven] : findLaunchFaults(M, Sites, StaticLds)) {
    const Frame &Place = Fault.Chain.front();
    if (IsProven)
      Decided.Warnings.push_back(formatv("{0}:{1}: warning: kernel '{2}' {3} [gridfold]",
                                         Place.File, Place.Line, functionName(Kernel->getName()),
                                         StringRef(Fault.Text).split(' ').second));
    Notes.push_back({Kernel->getName().str(), {Fault}});
  }
  return Notes;
}

/// Clang tells OpenMP's runtime where each construct is if it tracks lines, which here it did only
/// for us. The last two fields of an `ident_t` are the length and the address of that text.
void forgetOpenMPPlaces(Module &M) {
  constexpr StringLiteral Nowhere = ";unknown;unknown;0;0;;";
  if (!M.debug_compile_units().empty())
    return;
  for (GlobalVariable &G : M.globals()) {
    auto *Place = G.hasInitializer() ? dyn_cast<ConstantStruct>(G.getInitializer()) : nullptr;
    if (!Place || Place->getType()->isLiteral() ||
        Place->getType()->getName() != "struct.ident_t" || !G.hasPrivateLinkage() || G.hasName())
      continue;
    SmallVector<Constant *> Fields;
    for (Value *Field : Place->operand_values())
      Fields.push_back(cast<Constant>(Field));
    IRBuilder<> B(M.getContext());
    Fields.end()[-2] = B.getInt32(Nowhere.size());
    Fields.back() = B.CreateGlobalString(Nowhere, "", 0, &M);
    G.setInitializer(ConstantStruct::get(Place->getType(), Fields));
  }
}

bool hasLauncher(const Module &Host, const PipelineOptions &Options) {
  return !Options.ExchangeSocket.empty() && compat::isSupportedHost(compat::tripleOf(Host));
}

} // namespace

ModuleDecisions DeviceJob::decideIfPossible(Module &M, const std::optional<RestOfCompile> &Rest) {
  if (!Rest || Orders.Task == DeviceOrders::Apply)
    return {"", "", canRunTrials(M) ? "" : NoProcessor.str(), {}, {}, {}};
  // Remarks must not tell of copies that are dropped.
  if (Orders.Task == DeviceOrders::DecideOnCopy ||
      OptimizationRemarkEmitter::allowExtraAnalysis(M.getContext(), RemarkPass))
    return decideOnCopy(M, *Rest, Orders.Input);
  return decide(Bench.emplace(M, *Rest, Orders.Task == DeviceOrders::KeepObjects), Orders.Input);
}

Error DeviceJob::followOrders(Module &M, const std::optional<RestOfCompile> &Rest, bool IsLink,
                              const std::string &Socket) {
  Greeting Hello{Greeting::Device, M.getSourceFileName(), targetOf(M)};
  if (NamedMDNode *Mark = M.getNamedMetadata(SourceMetadata)) {
    Hello.From = Greeting::DeviceLink;
    Hello.Source = cast<MDString>(Mark->getOperand(0)->getOperand(0))->getString();
    Mark->eraseFromParent();
    IsLink = true;
  }
  Source = Hello.Source;
  if (Error E = call(Socket, Hello, Launcher, Orders))
    return E;
  if (Orders.Task == DeviceOrders::LeaveToLink) {
    addString(M, SourceMetadata, Source);
    return Error::success();
  }
  auto Filter = KernelFilter::create(Orders.Only, Orders.Skip);
  if (!Filter)
    return Filter.takeError();
  for (Function *F : kernelsOf(M))
    if (!Filter->allows(F->getName()))
      F->addFnAttr(attr::Skip);
  DecisionInput &Input = Orders.Input;
  if (Error E = receiveDecisions(*Launcher).moveInto(Input.Others))
    return E;
  Input.IsLink = IsLink;
  Input.Choice.LinkFollows &= !IsLink;
  std::vector<LaunchSite> Given;
  std::vector<std::string> Problems;
  if (Input.Hints && !Orders.FactsName.empty()) {
    auto Known = readFacts(Socket + FactsSuffix.str());
    if (!Known)
      return Known.takeError();
    Given = addFacts(*Known, Orders.FactsName, M, Input, Problems);
  }

  ModuleDecisions Decided = decideIfPossible(M, Rest);
  Decided.Source = Source;
  Decided.IsLink = IsLink;
  Decided.Processor = targetOf(M);
  Decided.GivenSites = std::move(Given);
  const auto Sites = Input.Hints ? ArrayRef(Input.Hints->Sites) : ArrayRef<LaunchSite>();
  faultsOf(M, Sites, Decided);
  for (const std::string &Problem : Problems)
    Decided.Warnings.push_back("gridfold: warning: " + Orders.FactsName + ": " + Problem);
  sendDecisions(*Launcher, Decided);
  malloc_trim(0);
  auto Agreed = receiveDecisions(*Launcher);
  if (!Agreed)
    return Agreed.takeError();
  Decided = std::move(Agreed->front());
  if (Orders.WantsNotes)
    LaunchFaults = faultsOf(M, Sites.drop_back(Decided.GivenSites.size()), Decided);
  if (Rest)
    applyDecisions(M, Decided, *Rest, Input);
  return Error::success();
}

void DeviceJob::specialize(Module &M, std::optional<RestOfCompile> Rest, bool IsLink,
                           const PipelineOptions &Options) {
  Bench.reset();
  if (kernelsOf(M).empty())
    return;
  quietVariants(M.getContext());
  if (!Options.ExchangeSocket.empty())
    return report(M, followOrders(M, Rest, IsLink, Options.ExchangeSocket));
  if (!Rest)
    return;
  const DecisionInput Input{.IsLink = IsLink};
  const ModuleDecisions Decided = decideUnsupervised(M, *Rest, Input);
  if (!Decided.Failure.empty())
    compat::warn(M.getContext(),
                 "gridfold leaves every kernel alone, because a trial compile failed: " +
                     StringRef(Decided.Failure).split('\n').first);
  applyDecisions(M, Decided, *Rest, Input);
}

void DeviceJob::explain(Module &M, const PipelineOptions &Options) {
  const DeviceModule Device(M, Options.Scope);
  remarkOnKernels(Device);
  if (!Launcher || !Orders.WantsNotes)
    return;
  ModuleNotes Notes = explainModule(Device, isKernel);
  Notes.Source = Source;
  addMemoryNotes(Device, Notes);
  append_range(Notes.Functions, LaunchFaults);
  Launcher->send(Notes);
}

void DeviceJob::handOver(Module &M, const PipelineOptions &Options) {
  for (const std::string &Bytes : Bench ? Bench->takeObjects() : std::vector<std::string>()) {
    SmallString<128> Path;
    sys::fs::createUniquePath(Options.ExchangeSocket + "-%%%%%%%%%%%%.o", Path, false);
    report(M, writeFile(Path, [&](raw_ostream &OS) { OS << Bytes; }));
    // The object then names the file, and lld reads it as one more input.
    addString(M, "llvm.dependent-libraries", Path);
  }
}

bool isLeftToLink(const Module &M) { return M.getNamedMetadata(SourceMetadata) != nullptr; }

bool shareLaunches(Module &M, const PipelineOptions &Options) {
  const std::string &Socket = Options.ExchangeSocket;
  const auto Share = [&]() -> Error {
    std::optional<Channel> Launcher;
    bool Yes = false;
    if (Error E = call(Socket, {Greeting::HostStart, M.getSourceFileName()}, Launcher, Yes);
        E || !Yes)
      return E;
    if (Error E = writeFile(Socket + HostBitcodeSuffix.str(),
                            [&](raw_ostream &OS) { WriteBitcodeToFile(M, OS); }))
      return E;
    Launcher->send(true);
    forgetOpenMPPlaces(M);
    if (Error E = Launcher->receive<bool>().moveInto(Yes); E || !Yes)
      return E;
    auto Binary = readFile(Socket + BinarySuffix.str());
    return Binary ? embedBinary(M, (*Binary)->getBuffer()) : Binary.takeError();
  };
  if (hasLauncher(M, Options))
    report(M, Share());
  return hasLauncher(M, Options);
}

bool guardLaunches(Module &M, const PipelineOptions &Options) {
  std::optional<Channel> Launcher;
  GuardSettings Settings;
  std::vector<ModuleDecisions> All;
  if (hasLauncher(M, Options)) {
    const Greeting Hello{Greeting::HostEnd, M.getSourceFileName(), "",
                         !registeredKernels(M).empty()};
    Error E = call(Options.ExchangeSocket, Hello, Launcher, Settings);
    report(M, E ? std::move(E) : receiveDecisions(*Launcher).moveInto(All));
  }
  return !All.empty() && addGuards(M, All, Settings);
}

} // namespace gridfold
