/// \file
/// Turns a module of AMDGPU IR into one for this CPU.
#pragma once

#include "IrEngine.h"
#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Compat/LLVM.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

#include <deque>

namespace gridfold {

/// The generated code refers to the machine by constant addresses, so it needs no symbols.
class MachineBuilder : public llvm::IRBuilder<> {
public:
  using IRBuilder::IRBuilder;

  llvm::Constant *addressOf(uintptr_t Object, unsigned AddressSpace) {
    return llvm::ConstantExpr::getIntToPtr(getInt64(Object), getPtrTy(AddressSpace));
  }
  llvm::Constant *addressOf(const void *Object, unsigned AddressSpace = 0) {
    return addressOf(reinterpret_cast<uintptr_t>(Object), AddressSpace);
  }
  /// It is not one of the module's variables, and lasts as long as the process.
  llvm::Constant *text(const llvm::Twine &Text);
  llvm::Value *read(const uint32_t &Register) {
    return CreateLoad(getInt32Ty(), addressOf(&Register));
  }
  template <typename Fn>
  llvm::Value *callMachine(Fn *Callee, llvm::Type *Result, llvm::ArrayRef<llvm::Value *> Operands) {
    llvm::SmallVector<llvm::Type *> Types;
    for (llvm::Value *Operand : Operands)
      Types.push_back(Operand->getType());
    return CreateCall(llvm::FunctionType::get(Result, Types, false),
                      addressOf(reinterpret_cast<const void *>(Callee)), Operands);
  }
  void stop(RunResult::Kind Kind, const llvm::Twine &Why);
  /// What is built from now on runs only if \p Condition holds.
  void onlyIf(llvm::Value *Condition);
  /// Splits the block. The insertion point stays before the same instruction.
  void violationIf(llvm::Value *Condition, const llvm::Twine &Why);
};

struct LoweredModule;
/// Adds the checks of attributes and ranges, the count of operations, and the watches.
void addChecks(llvm::Function &F, LoweredModule &Result);
/// \p Original has the instructions that \p F had before any were added.
void addWatches(llvm::Function &F, llvm::ArrayRef<llvm::Instruction *> Original,
                LoweredModule &Result);
/// For each access, values that are null unless it uses poison. They are then the Site that made
/// it.
using CausesByAccess =
    llvm::DenseMap<const llvm::Instruction *, llvm::SmallVector<llvm::Value *, 1>>;
/// It gets the size of the array that the instruction indexes, or 0 for one that may overflow.
using SiteMaker = llvm::function_ref<const Site *(llvm::Instruction &, uint64_t)>;
CausesByAccess traceCauses(llvm::ArrayRef<llvm::Instruction *> Original, SiteMaker MakeSite);
std::string describeVariable(const llvm::GlobalVariable &G);
/// Makes \p F fill the machine's Origins.
void traceOrigins(llvm::Function &F);
/// Gives a conversion out of range, a shift that is too wide and a division by zero a result.
void defineAsOnGpu(llvm::Instruction &I);
/// The inputs that \p Attributes give up, as InputSet's bits.
uint32_t deniedBy(llvm::AttributeSet Attributes);

class IntrinsicLowering {
public:
  explicit IntrinsicLowering(uint32_t WaveSize) : WaveSize(WaveSize) {}
  /// Whatever has no equivalent here stops the run only if it is reached. Returns whether \p F
  /// itself now waits for other work-items.
  bool lower(llvm::Function &F);

private:
  /// Null if the call is not of that family, or not supported.
  llvm::Value *lowerState(MachineBuilder &B, llvm::CallInst &Call) const;
  llvm::Value *lowerWave(MachineBuilder &B, llvm::CallInst &Call);
  llvm::Value *wave(MachineBuilder &B, WaveOperation Operation, llvm::Value *V, llvm::Value *Lane);
  llvm::Value *exchange(MachineBuilder &B, WaveOperation Operation, llvm::Value *V,
                        llvm::Value *Lane);
  llvm::Value *lowerDpp(MachineBuilder &B, llvm::CallInst &Call);
  llvm::Value *lowerCall(MachineBuilder &B, llvm::CallInst &Call);

  uint32_t WaveSize;
  uint32_t Sites = 0;
  bool Waits = false;
};

llvm::Value *lowerArithmetic(MachineBuilder &B, llvm::CallInst &Call);

struct LoweredModule {
  llvm::StringMap<LoadedKernel> Kernels;
  std::deque<StatedBounds> CalleeBounds;
  /// Shared globals that were allocated just now. The symbol "initial.NAME" has their contents.
  std::vector<std::pair<std::string, size_t>> NewGlobals;
  AbiVersion Version = AbiVersion::V5;
  size_t LdsBytes = 0;
  NamedRegions Variables, LdsVariables;
  std::deque<Site> Sites;
  struct AddressedFunction {
    std::string Symbol;
    void **Cell;
    void *Code = nullptr;
  };
  std::vector<AddressedFunction> Functions;
  bool IsTraced = false;
  bool IsWatched = false;
};
inline constexpr llvm::StringLiteral CodePrefix = "code.";

llvm::Error placeGlobals(llvm::Module &M, GlobalAddresses &Globals, LoweredModule &Result);

/// Each kernel gets a KernelEntry named "entry.NAME".
llvm::Error lowerModule(llvm::Module &M, const llvm::DataLayout &HostLayout,
                        const llvm::Triple &Host, GlobalAddresses &Globals, LoweredModule &Result);
void speedUp(llvm::Module &M);

} // namespace gridfold
