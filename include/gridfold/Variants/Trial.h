/// \file
/// One trial: the rest of the compile, done on a copy of the module for the sake of its figures.
#pragma once

#include "gridfold/Variants/Choice.h"
#include "gridfold/Variants/Grow.h"
#include "gridfold/Variants/Measure.h"

namespace gridfold {

/// Grows \p Growths in a copy of \p M, and gives a result for each request, in order. Kernels that
/// no request names are left out where that changes nothing.
///
/// It runs in a child process, which may crash or be ended at the deadline. A process with threads,
/// such as a linker, cannot safely fork; there the trial runs to its end in this one.
llvm::Expected<std::vector<TrialResult>> runTrial(llvm::Module &M, const RestOfCompile &Rest,
                                                  llvm::ArrayRef<Growth> Growths,
                                                  llvm::ArrayRef<MeasureRequest> Requests,
                                                  bool KeepsAllKernels);

} // namespace gridfold
