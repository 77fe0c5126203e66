/// \file
/// Specialised copies of kernels.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Launch/Launch.h"
#include "gridfold/Variants/Decisions.h"

namespace gridfold {

/// True if the host's bytes for \p Fact are exactly what the kernel gets as that parameter.
bool fitsParameter(const ArgumentFact &Fact, const llvm::Function &Kernel);

/// Whether \p Kernel can reach a global that can change. Each code object has its own copy of
/// those.
bool usesModuleState(const llvm::Function &Kernel);

/// Makes \p Kernel promise that every launch satisfies the bounds, which must be tightened, and the
/// facts.
void assumeLaunches(llvm::Function &Kernel, const LaunchBounds &Bounds,
                    llvm::ArrayRef<ArgumentFact> Arguments);

/// Adds a copy of \p Kernel, named with \p Suffix, that promises what \p Guard says. It has its own
/// copies of its callees and of their LDS, so the original is optimised as if it were not there.
///
/// Soundness: the copy computes what the original does for every launch that passes the guard. The
/// host must send it no other.
llvm::Function *createVariant(llvm::Function &Kernel, const Launch &Guard, llvm::StringRef Suffix);

/// Marks the kernels to leave alone, adds the variants, and emits remarks about both.
void applyDecisions(llvm::Module &M, const ModuleDecisions &Decisions, uint64_t UnitTag);

} // namespace gridfold
