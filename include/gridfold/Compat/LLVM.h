/// \file
/// LLVM's interfaces that differ between its versions, each in one form. Vendors ship snapshots
/// from between releases, so nothing here asks for a version number.
///
/// One difference cannot be hidden: in LLVM 19, `auto &[Key, Value]` copies a StringMap's value.
#pragma once

#include "llvm/IR/Attributes.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CodeGen.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Triple.h"

namespace llvm {
class AssumptionCache;
class ConstantRange;
struct KnownBits;
class MCContext;
class ModuleSlotTracker;
class MCSubtargetInfo;
class Target;
class TargetMachine;
} // namespace llvm

namespace gridfold::compat {

/// The set's `insert_range`.
void insertAll(auto &Set, auto &&Values) {
  for (auto &&Value : Values)
    Set.insert(Value);
}

/// The list's `consume_front`.
template <typename T> const T &takeFront(llvm::ArrayRef<T> &List) {
  return std::exchange(List, List.drop_front()).front();
}

/// The map's `lookup_or`.
template <typename Map>
Map::mapped_type lookupOr(const Map &From, const auto &Key,
                          const typename Map::mapped_type &Default) {
  const auto It = From.find(Key);
  return It == From.end() ? Default : It->second;
}

template <typename Action> struct ScopeExit {
  ScopeExit(Action Run) : Run(std::move(Run)) {}
  ScopeExit(const ScopeExit &) = delete;
  ~ScopeExit() { Run(); }
  Action Run;
};

/// For what LLVM returns by pointer in some versions, and by reference in others.
template <typename T> T &deref(T *Pointer) { return *Pointer; }
template <typename T> T &deref(T &Reference) { return Reference; }

/// The place before an instruction, for what takes either a pointer or an iterator.
struct Position {
  operator llvm::Instruction *() const { return Before; }
  operator llvm::BasicBlock::iterator() const { return Before->getIterator(); }
  llvm::Instruction *Before;
};

/// The type of an out-parameter, such as that of `collectOffset`.
template <unsigned N, typename Result, typename Class, typename... Parameters>
std::remove_cvref_t<std::tuple_element_t<N, std::tuple<Parameters...>>>
parameterOf(Result (Class::*)(Parameters...) const);

/// `formatv` for a format that need not use every value.
template <typename... Ts> std::string formatSome(const char *Format, Ts &&...Values) {
  if constexpr (requires { llvm::formatv(false, Format, Values...); })
    return llvm::formatv(false, Format, Values...);
  else
    return llvm::formatv(Format, Values...);
}

void makeAbsolute(const llvm::Twine &Directory, llvm::SmallVectorImpl<char> &Path);

inline llvm::Triple tripleOf(const llvm::Module &M) { return llvm::Triple(M.getTargetTriple()); }
void setTriple(llvm::Module &M, const llvm::Triple &Target);

llvm::Function *declareIntrinsic(llvm::Module &M, llvm::Intrinsic::ID ID,
                                 llvm::ArrayRef<llvm::Type *> Types = {});
/// For an intrinsic that a later LLVM lacks. \p Name is without the types.
bool callsIntrinsic(const llvm::Value &V, llvm::StringRef Name);
/// It numbers metadata only as it is needed.
llvm::ModuleSlotTracker slotTracker(const llvm::Module &M);
bool isWholeWave(llvm::CallingConv::ID Convention);

/// Null unless \p I is a conditional branch.
llvm::Value *branchCondition(const llvm::Instruction &I);
/// `computeConstantRange`, unsigned.
llvm::ConstantRange evidentRange(const llvm::Value &V, const llvm::DataLayout &Layout);

/// `computeKnownBits` and `ComputeMaxSignificantBits`, where \p At runs.
llvm::KnownBits knownBits(const llvm::Value &V, llvm::AssumptionCache &Assumptions,
                          const llvm::Instruction &At);
unsigned significantBits(const llvm::Value &V, llvm::AssumptionCache &Assumptions,
                         const llvm::Instruction &At);

/// A warning without a place in the source.
void warn(llvm::LLVMContext &Context, const llvm::Twine &Message);

/// LLVM's AMDGCN target. It has a disassembler only if the running program links one.
const llvm::Target &amdgcnTarget();
/// Null if this LLVM has no such back end. The plugin must not call it: its host may lack some.
const llvm::Target *anyTarget(const llvm::Triple &Name);
/// Empty if this LLVM does not know it. The plugin must not call it either.
std::string dataLayoutOf(const llvm::Triple &Name);

/// For position-independent code.
std::unique_ptr<llvm::TargetMachine>
createMachine(const llvm::Target &BackEnd, const llvm::Triple &Name, llvm::StringRef Cpu = "",
              llvm::StringRef Features = "",
              llvm::CodeGenOptLevel Level = llvm::CodeGenOptLevel::Default);
/// Whether it fuses operations that do not allow it themselves, which LLVM 24 never does.
bool fusesFreely(const llvm::TargetMachine &Machine);
void letFuseFreely(llvm::TargetMachine &Machine);
std::unique_ptr<llvm::MCContext> createMCContext(const llvm::TargetMachine &Machine);

} // namespace gridfold::compat
