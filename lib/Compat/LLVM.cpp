#include "gridfold/Compat/LLVM.h"

#include "Either.h"

#include "gridfold/Compat/BackEnd.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

// A clang that is linked statically has no disassembler.
#pragma weak LLVMInitializeAMDGPUDisassembler

// A name in a namespace must exist before `requires` can try it. These overloads match no call.
namespace llvm::Intrinsic {
void getOrInsertDeclaration();
void getDeclaration();
} // namespace llvm::Intrinsic
namespace llvm::sys::path {
void make_absolute(); // NOLINT(readability-identifier-naming)
} // namespace llvm::sys::path

using namespace llvm;

namespace gridfold::compat {

void makeAbsolute(const Twine &Directory, SmallVectorImpl<char> &Path) {
  GRIDFOLD_EITHER(Path, sys::path::make_absolute(Directory, It),
                  sys::fs::make_absolute(Directory, It));
}

void setTriple(Module &M, const Triple &Target) {
  GRIDFOLD_EITHER(Target, M.setTargetTriple(It), M.setTargetTriple(It.str()));
}

Function *declareIntrinsic(Module &M, Intrinsic::ID ID, ArrayRef<Type *> Types) {
  return GRIDFOLD_EITHER(&M, Intrinsic::getOrInsertDeclaration(It, ID, Types),
                         Intrinsic::getDeclaration(It, ID, Types));
}

bool callsIntrinsic(const Value &V, StringRef Name) {
  const auto *Call = dyn_cast<CallBase>(&V);
  return Call && Call->getIntrinsicID() != Intrinsic::not_intrinsic &&
         Intrinsic::getBaseName(Call->getIntrinsicID()) == Name;
}

ModuleSlotTracker slotTracker(const Module &M) {
  return GRIDFOLD_EITHER(&M, ModuleSlotTracker(It, /*ShouldInitializeAllMetadata=*/false),
                         ModuleSlotTracker(It));
}

// Bitcode holds the number, so it is the same in every LLVM that has the convention.
bool isWholeWave(CallingConv::ID Convention) { return Convention == 124; }

Value *branchCondition(const Instruction &I) {
  using namespace PatternMatch;
  Value *Condition = nullptr;
  match(const_cast<Instruction *>(&I), m_Br(m_Value(Condition), m_BasicBlock(), m_BasicBlock()));
  return Condition;
}

ConstantRange evidentRange(const Value &V, const DataLayout &Layout) {
  return GRIDFOLD_EITHER(&V, computeConstantRange(It, /*ForSigned=*/false, SimplifyQuery(Layout)),
                         computeConstantRange(It, /*ForSigned=*/false));
}

KnownBits knownBits(const Value &V, AssumptionCache &Assumptions, const Instruction &At) {
  return GRIDFOLD_EITHER(&V, computeKnownBits(It, At.getDataLayout(), &Assumptions, &At),
                         computeKnownBits(It, At.getDataLayout(), 0, &Assumptions, &At));
}

unsigned significantBits(const Value &V, AssumptionCache &Assumptions, const Instruction &At) {
  return GRIDFOLD_EITHER(&V, ComputeMaxSignificantBits(It, At.getDataLayout(), &Assumptions, &At),
                         ComputeMaxSignificantBits(It, At.getDataLayout(), 0, &Assumptions, &At));
}

void warn(LLVMContext &Context, const Twine &Message) {
  static const int OurKind = getNextAvailablePluginDiagnosticKind();
  struct Warning : DiagnosticInfo {
    explicit Warning(const Twine &Text) : DiagnosticInfo(OurKind, DS_Warning), Text(Text.str()) {}
    void print(DiagnosticPrinter &Printer) const override { Printer << Text; }
    std::string Text;
  };
  Context.diagnose(Warning(Message));
}

bool hasDisassembler() { return &LLVMInitializeAMDGPUDisassembler != nullptr; }

const Target &amdgcnTarget() {
  static const Target *const AMDGCN = [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
    LLVMInitializeAMDGPUAsmParser();
    if (hasDisassembler())
      LLVMInitializeAMDGPUDisassembler();
    Triple Name("amdgcn-amd-amdhsa");
    std::string Unused;
    return TargetRegistry::lookupTarget("", Name, Unused);
  }();
  assert(AMDGCN && "the build checks that LLVM has this back end");
  return *AMDGCN;
}

std::unique_ptr<TargetMachine> createMachine(const Target &BackEnd, const Triple &Name,
                                             StringRef Cpu, StringRef Features,
                                             CodeGenOptLevel Level) {
  return std::unique_ptr<TargetMachine>(GRIDFOLD_EITHER(
      Name, BackEnd.createTargetMachine(It, Cpu, Features, {}, Reloc::PIC_, std::nullopt, Level),
      BackEnd.createTargetMachine(It.str(), Cpu, Features, {}, Reloc::PIC_, std::nullopt, Level)));
}

bool fusesFreely(const TargetMachine &Machine) {
  return GRIDFOLD_EITHER(Machine.Options, It.AllowFPOpFusion == decltype(It.AllowFPOpFusion)::Fast,
                         false);
}

void letFuseFreely(TargetMachine &Machine) {
  GRIDFOLD_EITHER(Machine.Options, void(It.AllowFPOpFusion = decltype(It.AllowFPOpFusion)::Fast),
                  void(It));
}

std::unique_ptr<MCContext> createMCContext(const TargetMachine &Machine) {
  return std::make_unique<MCContext>(Machine.getTargetTriple(), Machine.getMCAsmInfo(),
                                     Machine.getMCRegisterInfo(), Machine.getMCSubtargetInfo());
}

} // namespace gridfold::compat
