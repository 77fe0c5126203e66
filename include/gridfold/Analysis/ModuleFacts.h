/// \file
/// All that is inferred about one module, each part when it is first asked for.
#pragma once

#include "gridfold/Analysis/BoundsAnalysis.h"
#include "gridfold/Analysis/NeedsAnalysis.h"

#include "llvm/IR/PassManager.h"

namespace gridfold {

class ModuleFacts {
public:
  ModuleFacts(const llvm::Module &M, LinkScope Scope) : Device(M, Scope) {}
  ModuleFacts(const ModuleFacts &) = delete;
  ModuleFacts &operator=(const ModuleFacts &) = delete;

  const DeviceModule &device() const { return Device; }
  const CallGraph &calls() { return Calls ? *Calls : Calls.emplace(Device); }
  const BoundsAnalysis &bounds() { return Bounds ? *Bounds : Bounds.emplace(calls()); }
  const NeedsAnalysis &needs() { return Needed ? *Needed : Needed.emplace(calls()); }

  /// For one who has changed the module and asks again.
  void forget() {
    Needed.reset();
    Bounds.reset();
    Calls.reset();
  }

private:
  DeviceModule Device;
  std::optional<CallGraph> Calls;
  std::optional<BoundsAnalysis> Bounds;
  std::optional<NeedsAnalysis> Needed;
};

/// Keeps the facts until a pass changes the module.
struct ModuleFactsAnalysis : llvm::AnalysisInfoMixin<ModuleFactsAnalysis> {
  struct Result {
    /// By LinkScope.
    std::array<std::unique_ptr<ModuleFacts>, 2> ByScope;
  };
  static Result run(llvm::Module &, llvm::ModuleAnalysisManager &) { return {}; }

  /// It registers the analysis too, since a client may have built \p Analyses without us.
  static ModuleFacts &get(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses, LinkScope Scope) {
    Analyses.registerPass([] { return ModuleFactsAnalysis(); });
    auto &Facts = Analyses.getResult<ModuleFactsAnalysis>(M).ByScope[static_cast<size_t>(Scope)];
    if (!Facts)
      Facts = std::make_unique<ModuleFacts>(M, Scope);
    return *Facts;
  }

  static inline llvm::AnalysisKey Key;
};

} // namespace gridfold
