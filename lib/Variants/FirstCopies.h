/// \file
/// Several files may define one kernel and share its handle. The runtime runs the copy that was
/// registered first, with that file's variables, macros and flags. A variant is made from this
/// file's copy, so it can stand in only for that, or for one with the same identity.
#pragma once

#include "gridfold/HIPHost/HipRuntime.h"
#include "gridfold/Launch/GuardKind.h"
#include "gridfold/Variants/Decisions.h"

namespace gridfold {

class FirstCopies {
public:
  /// Adds the start-up code that notes which of the kernels this file is the first to register. It
  /// covers those that are \p Guarded, and those that another file's guard may ask about.
  FirstCopies(llvm::Module &M, const Registrations &Guarded,
              llvm::ArrayRef<ModuleDecisions> Architectures);

  /// True if the module was left as it was.
  bool empty() const { return Claims.empty(); }

  /// Leaves unless this file's variants are registered, and stand for what \p Handle launches.
  void requireOurs(llvm::GlobalVariable &Handle, TestBuilder &B) const;

private:
  struct Claim {
    /// Shared by the files that define the kernel. The first puts its Mark there.
    llvm::GlobalVariable *Word;
    /// The handle's address is added to it, since a linker script may part a handle from its word.
    llvm::Constant *Mark;
  };
  llvm::DenseMap<const llvm::GlobalVariable *, Claim> Claims;
  llvm::GlobalVariable *IsRegistered = nullptr;
};

} // namespace gridfold
