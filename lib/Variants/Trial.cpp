/// \file
/// Soundness of linking a trial's object: it comes from the compiler's own back end and settings,
/// and from the IR that the compiler would have given it. A kernel is generated apart from the
/// originals only if it names nothing that is private to their object, but what it can have twice.
/// The runtime's code object manager merges the objects' metadata, as it does for
/// `--lto-partitions`, unless two of them have formats for printf.
#include "gridfold/Variants/Trial.h"

#include "Apart.h"
#include "Waiting.h"
#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/RunPasses.h"
#include "gridfold/Transform/BackEndFaults.h"
#include "gridfold/Transform/MoveToHost.h"
#include "gridfold/Transform/Veil.h"
#include "gridfold/Transform/Widen.h"
#include "gridfold/Variants/RangeUses.h"
#include "gridfold/Variants/Variant.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#define DEBUG_TYPE "gridfold-variants"
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
STATISTIC(NumTrials, "Runs of the back end for trials");

using namespace llvm;

namespace gridfold {
namespace {

/// In instructions of IR. Starting the back end costs as much as some dozens, and one kernel that
/// is declined spoils its group's object.
constexpr unsigned GroupSize = 400;

/// Keeps the trial's diagnostics from the compiler.
struct Listener : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    HasWarnings |= Info.getSeverity() != DS_Remark;
    if (Info.getSeverity() == DS_Error && FirstError.empty()) {
      raw_string_ostream OS(FirstError);
      DiagnosticPrinterRawOStream Printer(OS);
      Info.print(Printer);
    }
    return true;
  }
  std::string FirstError;
  bool HasWarnings = false;
};

/// With more knowledge, a division may come to take one of the back end's short cuts.
bool isFragile(const Function &F) {
  return acquires(F) || any_of(instructions(F), [](const Instruction &I) {
           return isOpaque(I) || (I.isIntDivRem() && (!isa<Constant>(I.getOperand(1)) ||
                                                      I.getType()->getScalarSizeInBits() > 32));
         });
}

/// Not so a kernel that works in an endless loop with an `assert` in it, or that ends its own wave.
bool alwaysTraps(const Function &Kernel) {
  const auto Traps = [](const BasicBlock &Block) {
    const auto *Call = dyn_cast_or_null<CallBase>(Block.back().getPrevNode());
    return isa<UnreachableInst>(Block.back()) && Call &&
           Call->getIntrinsicID() != Intrinsic::amdgcn_endpgm;
  };
  const auto Stores = [](const Instruction &I) {
    return isa<StoreInst>(I) && isa<Argument>(getUnderlyingObject(I.getOperand(1)));
  };
  for (auto Part = scc_begin(&Kernel); !Part.isAtEnd(); ++Part)
    if (Part.hasCycle() &&
        any_of(*Part, [&](const BasicBlock *Block) { return any_of(*Block, Stores); }))
      return false;
  return any_of(Kernel, Traps) && all_of(Kernel, [&](const BasicBlock &Block) {
           return !succ_empty(&Block) || Traps(Block);
         });
}

TrialResult inspect(const Function &Kernel, Measurement Measured) {
  TrialResult Result{std::move(Measured), wasAbandoned(Kernel)};
  Result.AlwaysTraps = alwaysTraps(Kernel);
  // It recurses, or runs code that is not looked at.
  Result.MayWait = Result.Figures.HasDynamicStack;
  for (const Function *F : functionsBelow(Kernel)) {
    Result.CallsOutside |= F->isDeclaration() || F->isInterposable();
    Result.MayWait |= !F->isDeclaration() && mayWait(*F);
    Result.DividesByZero |= dividesByZero(*F);
    Result.HasLooseRounding |= hasLooseRounding(*F);
    Result.IsFragile |= isFragile(*F);
  }
  Result.Uses = findRangeUses(Kernel);
  Result.Passed = hostValuesOf(Kernel);
  Result.WorksAsBlock = worksAsBlock(Kernel);
  Result.Wide = wideningOf(Kernel);
  Result.RareEdges = rareEdgesOf(Kernel);
  Result.WhyNotWide = whyNotWidened(Kernel);
  return Result;
}

bool isLds(const GlobalValue &G) { return G.getAddressSpace() == AMDGPUAS::LOCAL_ADDRESS; }

bool standsAlone(const Function &Kernel) {
  const auto IsShareable = [](const GlobalVariable *G) {
    return isLds(*G) || !G->hasLocalLinkage() ||
           (G->isConstant() && G->hasGlobalUnnamedAddr() && G->hasDefinitiveInitializer() &&
            !G->getInitializer()->needsRelocation());
  };
  const auto IsOwn = [&](const Function *F) {
    return (F == &Kernel || F->hasLocalLinkage()) && !F->hasAddressTaken() &&
           none_of(instructions(F), [](const Instruction &I) {
             return isa<CallBase>(I) && cast<CallBase>(I).isIndirectCall();
           });
  };
  return all_of(variablesBelow(Kernel), IsShareable) && all_of(functionsBelow(Kernel), IsOwn);
}

/// \p Own shows the bytes of the constants that stayed behind, and must not define them again.
std::string bitcodeOfPart(Module &Own, const Module &Whole, const RestOfCompile &Rest) {
  Own.setModuleInlineAsm(Whole.getModuleInlineAsm());
  if (NamedMDNode *Versions = Whole.getNamedMetadata("opencl.ocl.version"))
    for (MDNode *Version : Versions->operands())
      Own.getOrInsertNamedMetadata(Versions->getName())->addOperand(Version);
  for (GlobalVariable &G : Own.globals())
    if (G.hasInitializer() && G.hasExternalLinkage() && !isLds(G))
      G.setLinkage(G.hasGlobalUnnamedAddr() ? GlobalValue::PrivateLinkage
                                            : GlobalValue::AvailableExternallyLinkage);
  return bitcodeOf(Own, Rest);
}

} // namespace

std::string bitcodeOf(const Module &M, const RestOfCompile &Rest) {
  std::string Bitcode;
  raw_string_ostream OS(Bitcode);
  WriteBitcodeToFile(M, OS, /*ShouldPreserveUseListOrder=*/!Rest.ForgetsUseOrder);
  return Bitcode;
}

Trials::Trials(Module &M, RestOfCompile Given, bool Keeps)
    : M(M), Rest(std::move(Given)),
      // The trials spoil source lines, and assembly or an alias may name what is private.
      KeepsObjects(Keeps && !M.getNamedMetadata("llvm.dbg.cu") &&
                   !M.getNamedMetadata("llvm.printf.fmts") && M.getModuleInlineAsm().empty() &&
                   M.alias_empty()),
      Deadline(std::chrono::steady_clock::now() + Rest.Deadline) {}

Trials::Results Trials::measure(StringRef Bitcode, ArrayRef<MeasureRequest> Requests,
                                bool KeepsAllKernels, Object *Into) {
  ++NumTrials;
  LLVMContext Context;
  Context.setDiagnosticHandler(std::make_unique<Listener>());
  const auto &Heard = static_cast<const Listener &>(*Context.getDiagHandlerPtr());
  std::unique_ptr<Module> Copy;
  if (Error E = parseBitcodeFile({Bitcode, M.getModuleIdentifier()}, Context).moveInto(Copy))
    return E;
  StringSet<> Wanted;
  for (const MeasureRequest &Request : Requests)
    if (Wanted.insert(Request.Kernel).second && Into)
      Into->Kernels.emplace_back(M.getFunction(Request.Kernel));
  for (Function *Kernel : kernelsOf(*Copy))
    if (!KeepsAllKernels && !Wanted.contains(Kernel->getName()) && Kernel->use_empty())
      Kernel->eraseFromParent();
  // LLVM's pipeline ends with these.
  runPipeline("globaldce,constmerge", *Copy);

  SmallString<0> Bytes;
  auto Measured = measureKernels(*Copy, *Rest.Machine, Requests, Into == &Originals, Bytes);
  if (!Heard.FirstError.empty())
    return joinErrors(makeError(StringRef(Heard.FirstError).trim()), Measured.takeError());
  if (!Measured)
    return Measured.takeError();
  if (std::chrono::steady_clock::now() > Deadline)
    return makeError(OutOfTime);
  if (Into && KeepsObjects && (Into != &Originals || !Heard.HasWarnings))
    Into->Bytes = Bytes.str();
  std::vector<TrialResult> All;
  for (auto [Request, Own] : zip_equal(Requests, *Measured))
    All.push_back(inspect(*M.getFunction(Request.Kernel), std::move(Own)));
  return All;
}

Trials::Results Trials::measureOriginals(ArrayRef<MeasureRequest> Requests) {
  for (GlobalObject &G : M.global_objects())
    if (!G.isDeclaration())
      BesideOriginals.emplace_back(&G);
  return measure(bitcodeOf(M, Rest), Requests, /*KeepsAllKernels=*/false, &Originals);
}

Trials::Results Trials::measureTogether(ArrayRef<MeasureRequest> Requests, bool KeepsAllKernels) {
  if (Requests.empty())
    return std::vector<TrialResult>();
  return measure(bitcodeOf(M, Rest), Requests, KeepsAllKernels, nullptr);
}

Trials::Results Trials::measureApart(ArrayRef<MeasureRequest> Requests) {
  std::vector<TrialResult> All;
  while (All.size() < Requests.size()) {
    SmallSetVector<Function *, 16> Group;
    unsigned Size = 0;
    bool StandsAlone = true;
    const auto Own = Requests.drop_front(All.size()).take_while([&](const MeasureRequest &Request) {
      Function *Kernel = M.getFunction(Request.Kernel);
      if (Group.contains(Kernel))
        return true;
      if (KeepsObjects && Size != 0 && Size + Kernel->getInstructionCount() > GroupSize)
        return false;
      StandsAlone &= standsAlone(*Kernel);
      for (const Function *F : functionsBelow(*Kernel))
        if (isVariantName(F->getName()) && Group.insert(const_cast<Function *>(F)))
          Size += F->getInstructionCount();
      return true;
    });
    std::string Bitcode;
    changeApart(M, Group.getArrayRef(),
                [&](Module &Part) { Bitcode = bitcodeOfPart(Part, M, Rest); });
    Results Measured = measure(Bitcode, Own, /*KeepsAllKernels=*/true,
                               StandsAlone ? &Copies.emplace_back() : nullptr);
    if (!Measured)
      return Measured;
    append_range(All, *Measured);
  }
  return All;
}

std::vector<std::string> Trials::takeObjects() {
  const auto IsWhole = [](const Object &Each) {
    return !Each.Bytes.empty() && !is_contained(Each.Kernels, nullptr);
  };
  std::vector<std::string> Objects;
  for (Object &Each : make_filter_range(Copies, IsWhole)) {
    for (Value *Kernel : Each.Kernels)
      cast<Function>(Kernel)->eraseFromParent();
    Objects.push_back(std::move(Each.Bytes));
  }
  const DenseSet<Value *> Defined(BesideOriginals.begin(), BesideOriginals.end());
  if (IsWhole(Originals) && all_of(kernelsOf(M), [&](Function *Kernel) {
        return Defined.contains(Kernel) || standsAlone(*Kernel);
      })) {
    removeFromUsedLists(M, [&](Constant *C) { return Defined.contains(C); });
    for (Value *Each : BesideOriginals) {
      auto *G = cast_or_null<GlobalObject>(Each);
      if (G && G->hasAppendingLinkage()) {
        G->eraseFromParent();
      } else if (G && !G->hasLocalLinkage() && !isLds(*G)) {
        G->setLinkage(GlobalValue::AvailableExternallyLinkage);
        G->setComdat(nullptr);
      }
    }
    Objects.insert(Objects.begin(), std::move(Originals.Bytes));
  }
  if (!Objects.empty())
    runPipeline("globaldce", M);
  return Objects;
}

} // namespace gridfold
