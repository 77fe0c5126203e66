/// \file
/// What a build gained and cost, in the few lines with which its reports open.
#pragma once

#include "gridfold/Report/Report.h"

#include <map>

namespace gridfold {

/// It is made from the JSON of `cc --report`, so that saved reports give what fresh ones do.
class Summary {
public:
  /// False if \p Saved is no such report.
  bool add(const llvm::json::Value &Saved);

  std::vector<std::string> lines() const;
  llvm::json::Value toJSON() const;

private:
  /// One kernel of one file, on one GPU.
  struct Kernel {
    bool IsFromOutput = false;
    /// Of the original, and then of each variant.
    struct Version {
      std::string Name;
      KernelFigures Before, After;
      uint64_t Launches = 0;
      uint64_t Tried = 0;
    };
    std::vector<Version> Versions;
    std::string WhyNoVariants;
  };
  struct Totals;
  Totals totals() const;

  /// By name and GPU.
  std::map<std::pair<std::string, std::string>, std::vector<Kernel>> Kernels;
  /// The kernels with a variant that waits for a link.
  std::vector<std::pair<std::string, std::string>> Deferred;
  /// Some file launches a kernel that another defines.
  bool HasUnreadLaunches = false;
};

} // namespace gridfold
