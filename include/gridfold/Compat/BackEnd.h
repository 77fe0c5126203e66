/// \file
/// What this LLVM's AMDGPU back end understands. cmake/ChooseLLVM.cmake asks it.
#pragma once

#include "llvm/ADT/StringSet.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Function.h"

#if __has_include("llvm/TargetParser/AMDGPUTargetParser.h")
#include "llvm/TargetParser/AMDGPUTargetParser.h"
#else
#include "llvm/TargetParser/TargetParser.h"
#endif

namespace gridfold::compat {

inline constexpr std::pair Release{LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR};

/// Faults that were mended, as BackEndFaults.cpp describes them. A snapshot on the way to the first
/// release without one may still have it.
inline constexpr bool NarrowsUnsignedBySign = Release < std::pair(20, 1);
inline constexpr bool InlinesRepeatedHalves = Release < std::pair(21, 1);

/// A kernel that preloads arguments starts with 256 bytes of code that loads them, for firmware
/// that does not. Before, that code trapped.
inline constexpr bool PreloadsSafely = Release >= std::pair(20, 1);

/// Whether it reads this `amdgpu-no-*` or `amdgpu-agpr-alloc` attribute.
bool backEndReads(llvm::StringRef Attribute);

/// Whether LLVM's inference writes the `amdgpu-waves-per-eu` that the flat size implies anyway.
bool infersWaves();

/// Whether LLVM has a SPIR-V back end, and one that keeps a kernel's launch bound.
bool writesSpirv();

/// Whether `clang-linker-wrapper` optimises the linked device code itself, and not through lld.
bool linkerWrapperOptimizes();

/// False in a program that links LLVM statically and has no use for it, as clang has none.
bool hasDisassembler();

/// `uniform-work-group-size` is either "true" or "false", or is either present or absent.
bool isUniform(const llvm::Function &F);
void setUniform(llvm::Function &F, bool IsUniform);

/// The GPU that a triple such as "amdgpu9.0a-amd-amdhsa" names, or nothing. From LLVM 24 on, jobs
/// and modules name it nowhere else. The triple may be a newer LLVM's than this.
std::string cpuOfTriple(llvm::StringRef Triple);

/// The features of a known processor, once \p Changes such as "+cumode" are made. Changes that this
/// LLVM does not know are left out.
llvm::StringSet<> featuresOf(llvm::StringRef Cpu, llvm::ArrayRef<llvm::StringRef> Changes);

} // namespace gridfold::compat
