/// \file
/// Specialised copies of kernels.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Launch/GuardKind.h"
#include "gridfold/Launch/Launch.h"

namespace gridfold {

/// \p Kernel, and every function but the intrinsics that it can name, itself or through others.
llvm::SmallVector<const llvm::Function *> functionsBelow(const llvm::Function &Kernel);

/// The variables that those can name.
llvm::SmallVector<const llvm::GlobalVariable *> variablesBelow(const llvm::Function &Kernel);

/// The bytes of all the LDS variables among those.
uint64_t declaredLds(const llvm::Function &Kernel);

/// Makes \p Kernel promise that every launch satisfies the bounds, which must be tightened, and the
/// facts.
void assumeLaunches(llvm::Function &Kernel, const LaunchBounds &Bounds,
                    llvm::ArrayRef<ArgumentFact> Arguments);

/// Makes \p Kernel promise what \p Guard says.
///
/// Soundness: it then computes what it did for every launch that passes the guard. The host must
/// send it no other.
void assumeGuard(llvm::Function &Kernel, const Launch &Guard);

// Each of these adds copies that are named with \p Suffix, in place of any kernels of those names.

/// The copies have their own callees and LDS. Returns them, and then those callees.
llvm::SmallVector<llvm::Function *> copyWithCallees(llvm::ArrayRef<llvm::Function *> Kernels,
                                                    llvm::StringRef Suffix);
/// No trial measures it, so it is the same code and is left alone.
llvm::Function *addPlainCopy(llvm::Function &Kernel, llvm::StringRef Suffix);
/// It only holds the name; see StubBlockSize.
llvm::Function *addStub(llvm::Function &Kernel, llvm::StringRef Suffix);

} // namespace gridfold
