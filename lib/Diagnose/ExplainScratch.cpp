/// \file
/// The variables that do not live in registers, and what keeps each out of them.
#include "gridfold/Diagnose/Diagnose.h"

#include "Chains.h"
#include "Explain.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/RunPasses.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <map>
#include <set>

using namespace llvm;

namespace gridfold {
namespace {

constexpr size_t MaxVariables = 8;

/// What the uses of one variable show.
struct Variable {
  std::string Name = {};
  /// The parameter of which it is a copy.
  const Argument *Copied = nullptr;
  const Instruction *Keeper = nullptr;
  std::string Cause = {};
};

/// Why \p I, which is given an address in a variable, needs that to be in memory; or empty.
std::string causeAt(const Instruction &I, const Value &Address) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const auto *Store = dyn_cast<StoreInst>(&I);
  if (const auto *GEP = dyn_cast<GetElementPtrInst>(&I); GEP && !GEP->hasAllConstantIndices())
    return "it is indexed at run time";
  if (isa<PHINode, SelectInst>(I))
    return "a pointer into it is chosen or stepped at run time";
  if (I.isVolatile() || I.isAtomic())
    return "an access to it is volatile or atomic";
  if (Call && !isa<IntrinsicInst>(Call))
    return "its address is passed to " +
           (Call->getCalledFunction() ? "'" + frameOf(*Call->getCalledFunction()).Function + "'"
                                      : "a call");
  if (isa<PtrToIntInst>(I) || (Store && Store->getValueOperand() == &Address))
    return "its address is stored";
  return "";
}

Variable examine(const AllocaInst &Slot) {
  // LLVM adds what follows the dot as it inlines and splits.
  Variable V{Slot.getName().split('.').first.str()};
  SmallSetVector<const Value *, 8> Addresses;
  Addresses.insert(&Slot);
  for (const Instruction &I : instructions(Slot.getFunction())) {
    for (DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange()))
      if (Record.isDbgAssign() ? Record.getAddress() == &Slot
                               : Record.isDbgDeclare() && Record.getVariableLocationOp(0) == &Slot)
        V.Name = Record.getVariable()->getName();
    const auto *Used =
        find_if(I.operands(), [&](const Use &U) { return Addresses.contains(U.get()); });
    if (Used == I.op_end())
      continue;
    if (isa<GetElementPtrInst, AddrSpaceCastInst>(I))
      Addresses.insert(&I);
    if (const auto *Copy = dyn_cast<MemCpyInst>(&I); Copy && Used == &Copy->getRawDestUse())
      if (const auto *Source = dyn_cast<Argument>(getUnderlyingObject(Copy->getRawSource()));
          Source && Source->hasByRefAttr())
        V.Copied = Source;
    if (V.Keeper)
      continue;
    V.Cause = causeAt(I, *Used->get());
    V.Keeper = V.Cause.empty() ? nullptr : &I;
  }
  return V;
}

std::string nameOf(const Argument &Parameter) {
  if (const DISubprogram *Source = Parameter.getParent()->getSubprogram())
    for (const auto *Node : Source->getRetainedNodes())
      if (const auto *Local = dyn_cast<DILocalVariable>(Node);
          Local && Local->getArg() == Parameter.getArgNo() + 1)
        return Local->getName().str();
  return "";
}

/// Roughly as the source spells it.
std::string spelling(Type *T) {
  std::string Extents;
  for (; T->isArrayTy(); T = T->getArrayElementType())
    Extents += formatv("[{0}]", T->getArrayNumElements());
  std::string Text;
  if (const auto *Record = dyn_cast<StructType>(T); Record && Record->hasName())
    Text = Record->getName().split('.').second.split('.').first;
  else if (T->isIntegerTy())
    Text = formatv("int{0}_t", T->getIntegerBitWidth());
  else
    raw_string_ostream(Text) << *T;
  return printable(Text + Extents);
}

Note noteOn(const AllocaInst &Slot, uint64_t Bytes, bool IsInLds) {
  const Variable V = examine(Slot);
  std::string Name = V.Name == "coerce" ? "" : V.Name;
  if (Name.empty() && V.Copied)
    Name = nameOf(*V.Copied);
  const std::string What =
      (V.Copied ? formatv("its copy of argument {0}", V.Copied->getArgNo()).str()
                : "the variable") +
      (Name.empty() ? " of type " + spelling(V.Copied ? V.Copied->getParamByRefType()
                                                      : Slot.getAllocatedType())
                    : " '" + printable(Name) + "'");
  std::vector<Frame> Chain = chainOf({}, *Slot.getFunction(), V.Keeper);
  const Frame &Last = Chain.back();
  const std::string Place =
      Last.Line == 0 ? "" : formatv(" at {0}:{1}", Last.File, Last.Line).str();
  const std::string Cause = V.Keeper ? ", because " + V.Cause + Place : "";
  const Severity Level = Last.IsLibrary ? Severity::Detail : Severity::Note;
  if (IsInLds)
    return {ScratchTopic.str(),
            MovedToLds.str(),
            Level,
            formatv("{0} ({1} bytes for each thread) was moved to LDS, where it counts against "
                    "occupancy{2}",
                    What, Bytes, Cause),
            "index it with constants, so that it fits in registers",
            std::move(Chain),
            45};
  return {
      ScratchTopic.str(),
      V.Copied ? "argument-in-scratch" : "variable-in-scratch",
      Level,
      formatv("{0} takes {1} bytes of scratch{2}; this is no spill", What, Bytes, Cause),
      V.Copied
          ? "do not write to the argument or take its address, or pass a pointer to global memory"
          : "index it with constants, as in a loop that is fully unrolled, and inline what takes "
            "its address",
      std::move(Chain),
      60};
}

using Variables = DenseMap<const Function *, std::vector<std::pair<uint64_t, Note>>>;

/// The back end first turns some variables into vectors, or into an array in LDS with an element
/// for each thread. That step is run on a copy, to see which are left.
Variables variablesOf(const DeviceModule &M) {
  SmallVector<const AllocaInst *> Slots;
  for (const Function &F : M.ir())
    if (!F.isDeclaration() && M.processor(F).IsKnown)
      for (const Instruction &I : F.getEntryBlock())
        if (const auto *Slot = dyn_cast<AllocaInst>(&I); Slot && Slot->isStaticAlloca())
          Slots.push_back(Slot);
  if (Slots.empty())
    return Variables();
  ValueToValueMapTy Map;
  const std::unique_ptr<Module> Copy = CloneModule(M.ir(), Map);
  SmallVector<WeakVH> Copies;
  for (const AllocaInst *Slot : Slots)
    Copies.emplace_back(Slot->getFunction()->hasOptNone() ? const_cast<AllocaInst *>(Slot)
                                                          : &*Map[Slot]);
  const size_t OldGlobals = Copy->global_size();
  runPipeline("function(amdgpu-promote-alloca)", *Copy,
              compat::createMachine(amdgcnTarget(), compat::tripleOf(*Copy),
                                    StringRef(targetOf(*Copy)).split(':').first)
                  .get());
  std::multiset<std::pair<StringRef, Type *>> InLds;
  for (const GlobalVariable &G : drop_begin(Copy->globals(), OldGlobals))
    if (G.getAddressSpace() == AMDGPUAS::LOCAL_ADDRESS && G.getValueType()->isArrayTy() &&
        !G.use_empty())
      if (const auto *User = dyn_cast<Instruction>(G.user_back()))
        InLds.emplace(User->getFunction()->getName(), G.getValueType()->getArrayElementType());
  Variables Found;
  for (const auto &[Slot, Left] : zip_equal(Slots, Copies)) {
    const bool IsInLds =
        !Left && InLds.extract({Slot->getFunction()->getName(), Slot->getAllocatedType()});
    const uint64_t Bytes =
        Slot->getAllocationSize(Slot->getDataLayout()).value_or(TypeSize::getZero());
    if (Left || IsInLds)
      Found[Slot->getFunction()].emplace_back(Bytes, noteOn(*Slot, Bytes, IsInLds));
  }
  return Found;
}

} // namespace

void addMemoryNotes(const DeviceModule &M, ModuleNotes &Notes) {
  const Variables ByFunction = variablesOf(M);
  const AtomicLoops Atomics = explainAtomics(M);
  const CallGraph Calls(M);
  DenseSet<const Function *> Fixed;
  for (FunctionNotes &Each : Notes.Functions) {
    const Function *Kernel = M.ir().getFunction(Each.Symbol);
    if (!Kernel || !isKernel(*Kernel) || Kernel->isDeclaration())
      continue;
    if (std::optional<Note> Stack = explainStack(*Kernel, Fixed))
      Each.Notes.push_back(std::move(*Stack));
    if (ByFunction.empty() && Atomics.empty())
      continue;
    const std::vector<bool> Reached = Calls.reachable(Calls.node(*Kernel), Direction::Forward);
    for (NodeId N : Calls.functionNodes())
      if (Reached[N])
        append_range(Each.Notes, Atomics.lookup(Calls.function(N)));
    std::multimap<uint64_t, const Note *, std::greater<>> Largest;
    for (NodeId N : Calls.functionNodes())
      if (const auto Own = Reached[N] ? ByFunction.find(Calls.function(N)) : ByFunction.end();
          Own != ByFunction.end())
        for (const auto &[Bytes, Said] : Own->second)
          Largest.emplace(Bytes, &Said);
    for (const auto &[Unused, Entry] : zip(seq(MaxVariables), Largest))
      Each.Notes.push_back(*Entry.second);
  }
}

} // namespace gridfold
