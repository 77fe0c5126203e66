#include "gridfold/Emulator/Program.h"

#include "Lowering.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace gridfold {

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
                                                 bool Quick, bool IsWatched) {
  std::unique_ptr<Program> P(new Program);
  P->Code->Lowered.IsWatched = IsWatched;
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
  for (auto &Kernel : Lowered.Kernels)
    Kernel.second.Entry = Find("entry." + Kernel.first()).toPtr<KernelEntry>();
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
    Code->Traced->Code->Lowered.IsTraced = Code->Traced->Code->Lowered.IsWatched = true;
    if (Error E = Code->Traced->Code->compile({std::move(M), std::move(Context)}, Code->Globals,
                                              /*Quick=*/false))
      report_fatal_error(std::move(E));
  }
  IrEngine::get().Traced = &Stored;
  return Code->Traced->run(Name, Launch);
}

RunResult Program::run(StringRef Name, const Dispatch &Launch) {
  const auto Found = Code->Lowered.Kernels.find(Name);
  if (Found == Code->Lowered.Kernels.end())
    return {RunResult::Crashed, ("the device code has no kernel '" + Name + "'").str()};
  RunResult Result;
  const LoadedKernel &Kernel = Found->second;
  // It stays where it is from one run of a launch to the next.
  static auto &Segment = *new std::vector<uint8_t>;
  Segment.assign(Kernel.HiddenOffset + HiddenBlockSize, 0);
  for (const auto &[Index, Place] : enumerate(Kernel.Arguments))
    std::memcpy(&Segment[Place.first], Launch.Arguments[Index], Place.second);

  IrEngine &M = IrEngine::get();
  M.Version = Code->Lowered.Version;
  describeLaunch(Launch, M.Version, M.Packet,
                 MutableArrayRef(Segment).drop_front(Kernel.HiddenOffset));
  M.Arguments = Segment.data();
  M.Hidden = &Segment[Kernel.HiddenOffset];
  M.UnfilledSlots = Kernel.Denied;
  M.ItemsInX = Launch.Grid[0];
  M.LdsKernelId = Kernel.LdsKernelId;
  M.Operations = 0;
  M.Launch = &Launch;
  const NamedRegions &All = *(M.Variables = &Code->Lowered.Variables);
  M.AllVariables = {};
  if (!All.empty())
    M.AllVariables = {All.front().first.Begin,
                      All.back().first.Begin + All.back().first.Size - All.front().first.Begin};
  for (const auto &Function : Code->Lowered.Functions)
    *Function.Cell = Function.Code;
  // So that a kernel which reads LDS that it never wrote does the same every time.
  std::memset(M.Lds.data(), 0, Code->Lowered.LdsBytes);
  M.LdsVariables = &Code->Lowered.LdsVariables;
  BlockWatch Watch(
      Launch, M.Lds.data(), Kernel.WaveSize, /*RunsInStep=*/false, [&](uint64_t Offset) {
        const auto [Own, Variable] = M.ldsAt(M.Lds.Begin + Offset);
        return ("offset " + Twine(M.Lds.Begin + Offset - Own.Begin) + " of " + Variable).str();
      });
  M.Watch = &Watch;
  runGuarded(Launch.TimeoutSeconds, Result, [&] {
    checkBounds(&Kernel.Bounds);
    runGroups(Kernel);
  });
  Result.Operations = M.Operations;
  for (Site *Each : std::exchange(M.Cached, {}))
    Each->Fine = Each->InLds = {};
  locateFindings(Result, [](const void *Own) { return static_cast<const Site *>(Own)->At; });
  return Result;
}

} // namespace gridfold
