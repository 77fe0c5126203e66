#include "gridfold/Emulator/Program.h"

#include "Lowering.h"
#include "gridfold/Emulator/DeviceMemory.h"
#include "gridfold/Support/RunPasses.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/Threading.h"

#include <csignal>

using namespace llvm;

namespace gridfold {
namespace {

constexpr std::array Signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGVTALRM};

void onSignal(int Signal, siginfo_t *Info, void *) {
  if (Signal == SIGSEGV && DeviceMemory::get().noteWrite(Info->si_addr))
    return;
  Machine &M = Machine::get();
  if (M.IsRunning)
    siglongjmp(M.Abandon, Signal);
  if (Signal != SIGVTALRM)
    std::signal(Signal, SIG_DFL);
}

/// Turns a fault or a hang into a jump, for as long as it lives.
class SignalGuard {
public:
  explicit SignalGuard(double Seconds) {
    // A work-item's own stack may be the very thing that ran out.
    static std::vector<char> Spare(size_t{256} << 10);
    const stack_t Stack{Spare.data(), 0, Spare.size()};
    sigaltstack(&Stack, &OldStack);
    struct sigaction Action{};
    Action.sa_sigaction = onSignal;
    Action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigfillset(&Action.sa_mask);
    for (auto [Signal, Before] : zip(Signals, Old))
      sigaction(Signal, &Action, &Before);
    // The program may have other threads, whose time does not count and which cannot jump.
    sigevent Event{};
    Event.sigev_notify = SIGEV_THREAD_ID;
    Event.sigev_signo = SIGVTALRM;
    Event._sigev_un._tid = static_cast<int>(get_threadid());
    timer_create(CLOCK_THREAD_CPUTIME_ID, &Event, &Timer);
    const auto Micro = static_cast<int64_t>(Seconds * 1e6);
    const itimerspec Limit{{}, {Micro / 1'000'000, Micro % 1'000'000 * 1000}};
    timer_settime(Timer, 0, &Limit, nullptr);
  }
  SignalGuard(const SignalGuard &) = delete;
  SignalGuard &operator=(const SignalGuard &) = delete;
  ~SignalGuard() {
    timer_delete(Timer);
    for (auto [Signal, Before] : zip(Signals, Old))
      sigaction(Signal, &Before, nullptr);
    sigaltstack(&OldStack, nullptr);
  }

private:
  timer_t Timer{};
  stack_t OldStack{};
  std::array<struct sigaction, Signals.size()> Old{};
};

/// True for the launch's description, which does not change while a KernelEntry runs.
bool isFixedForGroup(const Value *Pointer) {
  const Machine &M = Machine::get();
  const Value *Base = getUnderlyingObject(Pointer);
  const auto *Load = dyn_cast<LoadInst>(Base);
  const auto *Cast = dyn_cast<ConstantExpr>(Load ? Load->getPointerOperand() : Base);
  const auto *Number = Cast ? dyn_cast<ConstantInt>(Cast->getOperand(0)) : nullptr;
  auto IsIn = [&](const auto &Member) {
    return Number && Number->getZExtValue() - reinterpret_cast<uintptr_t>(&Member) < sizeof(Member);
  };
  return IsIn(M.AllVariables) || IsIn(M.Arguments) || IsIn(M.Hidden) || IsIn(M.Group) ||
         IsIn(M.Packet);
}

/// Counts a row's operations in a register. Callees still add theirs to the total directly.
void countLocally(Function &Entry) {
  MachineBuilder B(&Entry.front().front());
  Constant *Total = B.addressOf(&Machine::get().Operations);
  Value *Count = B.CreateAlloca(B.getInt64Ty());
  B.CreateStore(B.getInt64(0), Count);
  for (Instruction &I : instructions(Entry))
    I.replaceUsesOfWith(Total, Count);
  for (BasicBlock &Block : Entry) {
    if (!isa<ReturnInst>(Block.getTerminator()))
      continue;
    B.SetInsertPoint(Block.getTerminator());
    Value *Own = B.CreateLoad(B.getInt64Ty(), Count);
    B.CreateStore(B.CreateAdd(B.CreateLoad(B.getInt64Ty(), Total), Own), Total);
  }
}

/// Puts each kernel in its loop, and takes out of the loop what it does not change. No more is done
/// to the IR, since LLVM's other optimisations could hide what gridfold got wrong.
void speedUp(Module &M) {
  for (Function &F : M) {
    if (!F.isDeclaration() && F.hasOneUser() && isa<CallInst>(F.user_back()) &&
        cast<CallInst>(F.user_back())->getFunction()->getName().starts_with("entry."))
      F.addFnAttr(Attribute::AlwaysInline);
    for (Instruction &I : instructions(F))
      if (isa<LoadInst>(I) && isFixedForGroup(I.getOperand(0)))
        I.setMetadata(LLVMContext::MD_invariant_load, MDNode::get(M.getContext(), {}));
  }
  runPipeline("function(mem2reg),always-inline", M);
  for (Function &F : M)
    if (F.getName().starts_with("entry."))
      countLocally(F);
  runPipeline("function(mem2reg,early-cse,simplifycfg,loop-mssa(licm),loop(loop-rotate),loop-mssa("
              "licm),simplifycfg)",
              M);
}

void runOrAbandon(const LoadedKernel &Kernel, const Dispatch &Launch, RunResult &Result) {
  Machine &M = Machine::get();
  const SignalGuard Guard(Launch.TimeoutSeconds);
  const int Signal = sigsetjmp(M.Abandon, /*savemask=*/1);
  M.IsRunning = Signal == 0;
  if (Signal == 0) {
    M.Launch = &Launch;
    checkBounds(&Kernel.Bounds);
    runGroups(Kernel);
    M.IsRunning = false;
  } else if (Result.End == RunResult::Finished) {
    Result.End = Signal == SIGVTALRM ? RunResult::TimedOut : RunResult::Crashed;
    Result.Why = Signal == SIGVTALRM ? "it does not end in time"
                                     : std::string("it crashes: ") + strsignal(Signal);
  }
}

} // namespace

struct Program::Loaded {
  std::unique_ptr<orc::LLJIT> Jit;
  LoweredModule Lowered;
  /// What it takes to load the module again for tracing, which few runs need.
  std::string Bitcode;
  GlobalAddresses Globals;
  std::unique_ptr<Program> Traced;

  Error compile(orc::ThreadSafeModule M, GlobalAddresses &Shared, bool Quick);
};

Program::Program() : Code(std::make_unique<Loaded>()) {}
Program::~Program() = default;

Expected<std::unique_ptr<Program>> Program::load(orc::ThreadSafeModule M, GlobalAddresses &Globals,
                                                 bool Quick) {
  std::unique_ptr<Program> P(new Program);
  raw_string_ostream OS(P->Code->Bitcode);
  WriteBitcodeToFile(*M.getModuleUnlocked(), OS);
  if (Error E = P->Code->compile(std::move(M), Globals, Quick))
    return E;
  P->Code->Globals = Globals;
  return P;
}

Error Program::Loaded::compile(orc::ThreadSafeModule M, GlobalAddresses &Shared, bool Quick) {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  auto Target = orc::JITTargetMachineBuilder::detectHost();
  if (!Target)
    return Target.takeError();
  Target->setCodeGenOptLevel(Quick ? CodeGenOptLevel::None : CodeGenOptLevel::Less);
  if (Error E = orc::LLJITBuilder()
                    .setJITTargetMachineBuilder(std::move(*Target))
                    .setPlatformSetUp(orc::setUpInactivePlatform)
                    .create()
                    .moveInto(Jit))
    return E;
  if (Error E = M.withModuleDo([&](Module &IR) {
        Error Failure =
            lowerModule(IR, Jit->getDataLayout(), Jit->getTargetTriple(), Shared, Lowered);
        if (!Failure && !Quick)
          speedUp(IR);
        return Failure;
      }))
    return E;
  if (Error E = Jit->addIRModule(std::move(M)))
    return E;
  Error Failure = Error::success();
  auto Find = [&](const Twine &Symbol) {
    orc::ExecutorAddr Found;
    if (!Failure)
      Failure = Jit->lookup(Symbol.str()).moveInto(Found);
    return Found;
  };
  for (auto &[Name, Kernel] : Lowered.Kernels)
    Kernel.Entry = Find("entry." + Name).toPtr<KernelEntry>();
  for (auto &Function : Lowered.Functions)
    Function.Code = Find(Function.Symbol).toPtr<void *>();
  for (const auto &[Name, Size] : Lowered.NewGlobals)
    if (const orc::ExecutorAddr Initial = Find("initial." + Name))
      std::memcpy(Shared[Name], Initial.toPtr<void *>(), Size);
  sort(Lowered.Variables, [](auto &A, auto &B) { return A.first.Begin < B.first.Begin; });
  return Failure;
}

RunResult Program::trace(StringRef Name, const Dispatch &Launch, Origins &Stored) {
  if (!Code->Traced) {
    auto Context = std::make_unique<LLVMContext>();
    auto M = cantFail(parseBitcodeFile({Code->Bitcode, ""}, *Context));
    Code->Traced.reset(new Program);
    Code->Traced->Code->Lowered.IsTraced = true;
    if (Error E = Code->Traced->Code->compile({std::move(M), std::move(Context)}, Code->Globals,
                                              /*Quick=*/false))
      report_fatal_error(std::move(E));
  }
  Machine::get().Traced = &Stored;
  return Code->Traced->run(Name, Launch);
}

RunResult Program::run(StringRef Name, const Dispatch &Launch) {
  RunResult Result;
  const auto Found = Code->Lowered.Kernels.find(Name);
  if (Found == Code->Lowered.Kernels.end()) {
    Result.End = RunResult::Crashed;
    Result.Why = ("the device code has no kernel '" + Name + "'").str();
    return Result;
  }
  const LoadedKernel &Kernel = Found->second;
  // It stays where it is from one run of a launch to the next.
  static auto &Segment = *new std::vector<uint8_t>;
  Segment.assign(Kernel.HiddenOffset + HiddenBlockSize, 0);
  for (const auto &[Index, Place] : enumerate(Kernel.Arguments))
    std::memcpy(&Segment[Place.first], Launch.Arguments[Index], Place.second);

  Machine &M = Machine::get();
  assert(!M.IsRunning && "one run at a time");
  M.Version = Code->Lowered.Version;
  describeLaunch(Launch, M.Version, M.Packet,
                 MutableArrayRef(Segment).drop_front(Kernel.HiddenOffset));
  M.Arguments = Segment.data();
  M.Hidden = &Segment[Kernel.HiddenOffset];
  M.UnfilledSlots = Kernel.Denied;
  M.ItemsInX = Launch.Grid[0];
  M.LdsKernelId = Kernel.LdsKernelId;
  M.Operations = 0;
  M.Result = &Result;
  const NamedRegions &All = *(M.Variables = &Code->Lowered.Variables);
  M.AllVariables = {};
  if (!All.empty())
    M.AllVariables = {All.front().first.Begin,
                      All.back().first.Begin + All.back().first.Size - All.front().first.Begin};
  for (const auto &Function : Code->Lowered.Functions)
    *Function.Cell = Function.Code;
  // So that a kernel which reads LDS that it never wrote does the same every time.
  std::memset(M.Lds.data(), 0, Code->Lowered.LdsBytes);
  runOrAbandon(Kernel, Launch, Result);
  Result.Operations = M.Operations;
  return Result;
}

} // namespace gridfold
