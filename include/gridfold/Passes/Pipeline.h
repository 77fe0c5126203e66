/// \file
/// gridfold in LLVM's pass manager. This is the only place that orders the stages.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Launch/Promise.h"
#include "gridfold/Support/RunPasses.h"

#include <chrono>

namespace gridfold {

struct PipelineOptions {
  LinkScope Scope = LinkScope::Open;
  /// Simplify a copy of each kernel once LLVM has optimised it, and keep that only if it computes
  /// the same bits and is no worse. Without a launcher this forks the process, unless it has
  /// threads.
  bool RunTrials = false;
  /// Set under `gridfold cc`, which listens there.
  std::string ExchangeSocket;
  /// If a module's trials take longer, they have failed.
  std::chrono::milliseconds TrialDeadline = std::chrono::minutes(10);
  /// With trials, that copy may rely on these.
  Promises Promised = {};
};

/// The `gridfold` pipeline: validate, fold, narrow, annotate. It inlines nothing.
void addGridfoldPasses(llvm::ModulePassManager &Passes, LinkScope Scope = LinkScope::Open);

/// Offers `gridfold`, and each stage by the name that docs/architecture.md gives.
void registerPassNames(llvm::PassBuilder &Builder);

/// Hooks the stages into the default and LTO pipelines. \p Builder must outlive their runs.
void registerInDefaultPipelines(llvm::PassBuilder &Builder, const PipelineOptions &Options);

} // namespace gridfold
