/// \file
/// Which inputs the back end uses to implement each operation.
#pragma once

#include "gridfold/AMDGPU/AbiLayout.h"
#include "gridfold/AMDGPU/Inputs.h"
#include "gridfold/AMDGPU/Processor.h"

#include "llvm/IR/Intrinsics.h"

namespace gridfold {

/// A read of a work-item or work-group id.
struct IdRead {
  enum Kind : uint8_t { WorkItem, WorkGroup };
  Kind Level;
  unsigned Dim;
  bool operator==(const IdRead &) const = default;
};
std::optional<IdRead> idReadBy(llvm::Intrinsic::ID ID);

/// False if gridfold's tables say nothing of the intrinsic, which may then need everything.
bool isKnownIntrinsic(llvm::Intrinsic::ID ID);
/// True for the few intrinsics that transfer control to a function.
bool callsThroughOperand(llvm::Intrinsic::ID ID);
bool isTrap(llvm::Intrinsic::ID ID);
/// True for the intrinsics that give the address of an AbiBlock.
bool isAbiPointer(llvm::Intrinsic::ID ID);

/// The rules for one function.
struct InputRules {
  const Processor &Cpu;
  AbiVersion Version;
  /// A kernel or a shader. The hardware always gives it the x ids.
  bool IsEntry;

  /// For `llvm.amdgcn.addrspacecast.nonnull`, see forCastFrom.
  InputSet forIntrinsic(llvm::Intrinsic::ID ID) const;
  InputSet forCastFrom(unsigned AddressSpace) const;
  /// For a mention of an LDS or GDS variable.
  InputSet forSharedVariable() const;
  /// For the instrumentation that a sanitizer adds after we have run.
  static InputSet forSanitizer();

private:
  InputSet forAperture() const;
  InputSet forQueue() const;
  InputSet forTrap() const;
};

} // namespace gridfold
