/// \file
/// Specialised copies of kernels.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Launch/GuardKind.h"
#include "gridfold/Launch/Launch.h"
#include "gridfold/Variants/Decisions.h"

namespace gridfold {

/// \p Kernel, and every function but the intrinsics that it can name, itself or through others.
llvm::SmallVector<const llvm::Function *> functionsBelow(const llvm::Function &Kernel);

/// Whether \p Kernel can reach a global that can change. Each code object has its own copy of
/// those.
bool usesModuleState(const llvm::Function &Kernel);

/// The bytes of all the LDS variables that \p Kernel can name.
uint64_t declaredLds(const llvm::Function &Kernel);

/// Makes \p Kernel promise that every launch satisfies the bounds, which must be tightened, and the
/// facts.
void assumeLaunches(llvm::Function &Kernel, const LaunchBounds &Bounds,
                    llvm::ArrayRef<ArgumentFact> Arguments);

/// Adds a copy of \p Kernel, named with \p Suffix, that promises what \p Guard says. It has its own
/// copies of its callees and of their LDS, so the original is optimised as if it were not there.
/// It replaces any kernel of that name.
///
/// Soundness: the copy computes what the original does for every launch that passes the guard. The
/// host must send it no other.
llvm::Function *createVariant(llvm::Function &Kernel, const Launch &Guard, llvm::StringRef Suffix);

/// Replaces each copy that assumes nothing by a copy of what its original has become. No trial
/// measures such a copy, so it must be the same code. Returns whether there was one.
bool renewPlainCopies(llvm::Module &M);

/// Marks the kernels to leave alone, adds the variants, and emits remarks about both.
void applyDecisions(llvm::Module &M, const ModuleDecisions &Decisions, uint64_t UnitTag);

/// What applyDecisions leaves on a variant that a device link will see.
inline constexpr llvm::StringLiteral DecisionAttr = "gridfold-variant";
std::optional<VariantDecision> decisionOn(const llvm::Function &Variant);
/// It is such a variant, and not a plain copy.
bool isSpecialized(const llvm::Function &Variant);

} // namespace gridfold
