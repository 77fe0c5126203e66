/// \file
/// LLVM's SPIR-V back end, and the ways around what it gets wrong.
#include "gridfold/Spirv/Spirv.h"

#include "Words.h"
#include "gridfold/AMDGPU/ModuleFile.h"
#include "gridfold/Compat/BackEnd.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/Isolated.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace gridfold {

namespace {

spv::Scope scopeOf(const Instruction &I) {
  SmallVector<StringRef> Names;
  I.getContext().getSyncScopeNames(Names);
  return StringSwitch<spv::Scope>(Names[getAtomicSyncScopeID(&I).value_or(SyncScope::System)])
      .Case("singlethread", spv::Invocation)
      .Case("subgroup", spv::Subgroup)
      .Case("workgroup", spv::Workgroup)
      .Case("device", spv::Device)
      .Default(spv::CrossDevice);
}

spv::Semantics semanticsOf(AtomicOrdering Order) {
  if (Order == AtomicOrdering::SequentiallyConsistent)
    return spv::SequentiallyConsistent;
  return isAcquireOrStronger(Order)   ? spv::Acquire
         : isReleaseOrStronger(Order) ? spv::Release
                                      : spv::Relaxed;
}

/// The back end would make plain loads and stores of these, but it knows SPIR-V's own built-ins.
void keepAtomic(Instruction &I) {
  auto *Load = dyn_cast<LoadInst>(&I);
  IRBuilder<> B(&I);
  Value *Pointer = getLoadStorePointerOperand(&I);
  const unsigned Bits = I.getDataLayout().getTypeStoreSizeInBits(getLoadStoreType(&I));
  const char Letter = Bits == 8 ? 'c' : Bits == 16 ? 's' : Bits == 32 ? 'i' : 'l';
  SmallVector<Value *> Operands{
      Pointer, B.getInt32(scopeOf(I)),
      B.getInt32(semanticsOf(Load ? Load->getOrdering() : cast<StoreInst>(I).getOrdering()))};
  std::string Name =
      formatv("{0}PU3AS{1}{2}ii", Load ? "_Z18__spirv_AtomicLoad" : "_Z19__spirv_AtomicStore",
              Pointer->getType()->getPointerAddressSpace(), Letter);
  if (!Load) {
    Operands.push_back(B.CreateBitOrPointerCast(I.getOperand(0), B.getIntNTy(Bits)));
    Name += Letter;
  }
  auto *Signature = FunctionType::get(Load ? B.getIntNTy(Bits) : B.getVoidTy(),
                                      map_to_vector(Operands, std::mem_fn(&Value::getType)), false);
  FunctionCallee Builtin = I.getModule()->getOrInsertFunction(Name, Signature);
  cast<Function>(Builtin.getCallee())->setCallingConv(CallingConv::SPIR_FUNC);
  CallInst *Call = B.CreateCall(Builtin, Operands);
  Call->setCallingConv(CallingConv::SPIR_FUNC);
  if (Load)
    I.replaceAllUsesWith(B.CreateBitOrPointerCast(Call, I.getType()));
  I.eraseFromParent();
}

void prepare(Module &M) {
  // The back end does not find a hidden declaration.
  for (GlobalValue &G : M.global_values())
    G.setVisibility(GlobalValue::DefaultVisibility);
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (isa<LoadInst, StoreInst>(I) && I.isAtomic())
        keepAtomic(I);
  // Without this, other vendors' triples silently lose a maximum size. AMD's has every extension.
  if (compat::tripleOf(M).getVendor() != Triple::AMD) {
    const std::array Flags{"gridfold", "--spirv-ext=+SPV_INTEL_kernel_attributes"};
    cl::ParseCommandLineOptions(Flags.size(), Flags.data());
  }
}

Expected<std::string> runBackEnd(Module &M) {
  const Triple Name = compat::tripleOf(M);
  const auto Machine =
      compat::createMachine(*compat::anyTarget(Name), Name, "", "", CodeGenOptLevel::None);
  M.setDataLayout(Machine->createDataLayout());
  prepare(M);
  SmallString<0> Bytes;
  raw_svector_ostream OS(Bytes);
  legacy::PassManager Passes;
  if (Machine->addPassesToEmitFile(Passes, OS, nullptr, CodeGenFileType::ObjectFile))
    return makeError("it cannot write an object");
  Passes.run(M);
  return std::string(Bytes);
}

} // namespace

Expected<std::string> emitSpirv(Module &M) {
  if (!compat::writesSpirv() || !compat::anyTarget(compat::tripleOf(M)))
    return makeError("LLVM " LLVM_VERSION_STRING
                     " has no SPIR-V back end that keeps launch bounds");
  Expected<std::string> Bytes = IsolatedTask([&] { return runBackEnd(M); }).wait();
  if (!Bytes)
    return makeError("LLVM's SPIR-V back end fails: " +
                     StringRef(toString(Bytes.takeError())).split('\n').first);
  auto Binary = SpirvModule::read(*Bytes);
  if (!Binary)
    return Binary.takeError();
  Binary->spellOutZeros();
  return Binary->bytes().str();
}

Error exportSpirv(StringRef Input, StringRef Output) {
  LLVMContext Context;
  auto M = readModule(Input, Context);
  if (!M)
    return M.takeError();
  const StringRef Name = inputName(Input);
  if (!compat::tripleOf(**M).isSPIRV())
    return fileError(Name, "its target is '" + compat::tripleOf(**M).str() +
                               "', not SPIR-V; compile it with --offload-arch=amdgcnspirv");
  if (Error E = verify(**M))
    return fileError(Name, std::move(E));
  if (Error E = encodeFacts(**M))
    return fileError(Name, std::move(E));
  Expected<std::string> Bytes = emitSpirv(**M);
  if (!Bytes)
    return fileError(Name, Bytes.takeError());
  return writeFile(Output, [&](raw_ostream &OS) { OS << *Bytes; });
}

} // namespace gridfold
