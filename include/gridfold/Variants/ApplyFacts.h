/// \file
/// A facts file, read for the kernels of one module.
#pragma once

#include "gridfold/Launch/Facts.h"
#include "gridfold/Launch/Promise.h"

#include "llvm/IR/Module.h"

namespace gridfold {

/// The file's launches as hints, one site for each. What does not fit a kernel's parameters is left
/// out, with a warning.
std::vector<LaunchSite> hintsFrom(const Facts &F, llvm::Module &M,
                                  std::vector<std::string> &Warnings);

/// Takes the launches as promises: each kernel that the file names has no others. It is an error if
/// they contradict the kernel's own bounds or parameters.
llvm::Expected<Promises> promisesIn(const Facts &F, llvm::Module &M,
                                    std::vector<std::string> &Warnings);

/// By sourceName, the numbers of the variants that \p F says were slower than their originals.
llvm::StringMap<std::set<uint64_t>> slowerVariants(const Facts &F, llvm::Module &M);

} // namespace gridfold
