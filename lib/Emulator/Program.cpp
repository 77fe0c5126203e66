#include "gridfold/Emulator/Program.h"

#include "Lowering.h"
#include "gridfold/Emulator/DeviceMemory.h"
#include "gridfold/Support/RunPasses.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/TargetSelect.h"

#include <csignal>
#include <sys/time.h>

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
    setTimer(Seconds);
  }
  SignalGuard(const SignalGuard &) = delete;
  SignalGuard &operator=(const SignalGuard &) = delete;
  ~SignalGuard() {
    setTimer(0);
    for (auto [Signal, Before] : zip(Signals, Old))
      sigaction(Signal, &Before, nullptr);
    sigaltstack(&OldStack, nullptr);
  }

private:
  static void setTimer(double Seconds) {
    const auto Micro = static_cast<int64_t>(Seconds * 1e6);
    const itimerval Timer{{}, {Micro / 1'000'000, Micro % 1'000'000}};
    setitimer(ITIMER_VIRTUAL, &Timer, nullptr);
  }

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
  return IsIn(M.Arguments) || IsIn(M.Hidden) || IsIn(M.Group) || IsIn(M.Packet);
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
    runGroups(Kernel, Launch);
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
};

Program::Program() : Code(std::make_unique<Loaded>()) {}
Program::~Program() = default;

bool Program::hasLooseMath() const { return Code->Lowered.HasLooseMath; }
bool Program::takesFunctionAddresses() const { return Code->Lowered.TakesFunctionAddresses; }

Expected<std::unique_ptr<Program>> Program::load(orc::ThreadSafeModule M, GlobalAddresses &Globals,
                                                 bool Quick) {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  auto Target = orc::JITTargetMachineBuilder::detectHost();
  if (!Target)
    return Target.takeError();
  Target->setCodeGenOptLevel(Quick ? CodeGenOptLevel::None : CodeGenOptLevel::Less);
  std::unique_ptr<Program> P(new Program);
  auto &[Jit, Lowered] = *P->Code;
  if (Error E = orc::LLJITBuilder()
                    .setJITTargetMachineBuilder(std::move(*Target))
                    .setPlatformSetUp(orc::setUpInactivePlatform)
                    .create()
                    .moveInto(Jit))
    return E;
  if (Error E = M.withModuleDo([&](Module &IR) {
        Error Failure =
            lowerModule(IR, Jit->getDataLayout(), Jit->getTargetTriple(), Globals, Lowered);
        if (!Failure && !Quick)
          speedUp(IR);
        return Failure;
      }))
    return E;
  if (Error E = Jit->addIRModule(std::move(M)))
    return E;
  for (auto &[Name, Kernel] : Lowered.Kernels) {
    auto Entry = Jit->lookup(("entry." + Name).str());
    if (!Entry)
      return Entry.takeError();
    Kernel.Entry = Entry->toPtr<KernelEntry>();
  }
  for (const auto &[Name, Size] : Lowered.NewGlobals) {
    auto Initial = Jit->lookup("initial." + Name);
    if (!Initial)
      return Initial.takeError();
    std::memcpy(Globals[Name], Initial->toPtr<void *>(), Size);
  }
  return P;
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
  std::vector<uint8_t> Segment(Kernel.HiddenOffset + HiddenBlockSize);
  for (const auto &[Index, Place] : enumerate(Kernel.Arguments))
    std::memcpy(&Segment[Place.first], Launch.Arguments[Index], Place.second);

  Machine &M = Machine::get();
  M.Version = Code->Lowered.Version;
  describeLaunch(Launch, M.Version, M.Packet,
                 MutableArrayRef(Segment).drop_front(Kernel.HiddenOffset));
  M.Arguments = Segment.data();
  M.Hidden = &Segment[Kernel.HiddenOffset];
  M.UnfilledSlots = Kernel.Denied;
  M.ItemsInX = Launch.Grid[0];
  M.Operations = 0;
  M.Result = &Result;
  // So that a kernel which reads LDS that it never wrote does the same every time.
  std::memset(M.Lds.Begin, 0, Code->Lowered.LdsBytes);
  runOrAbandon(Kernel, Launch, Result);
  Result.Operations = M.Operations;
  return Result;
}

} // namespace gridfold
