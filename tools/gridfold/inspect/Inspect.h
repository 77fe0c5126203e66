/// \file
/// `gridfold explain` and `gridfold check`: from files to a report.
#pragma once

#include "gridfold/Report/Report.h"
#include "gridfold/Spirv/Spirv.h"

namespace gridfold {

struct InspectOptions {
  std::vector<std::string> Inputs;
  /// For IR that names no processor.
  std::string Cpu;
  /// For SPIR-V; its processor is the one above.
  ImportOptions Import;
  /// Patterns; see KernelFilter. `explain` takes any function that matches, and not only kernels.
  std::vector<std::string> Kernels;
  /// Rules whose findings are errors, and rules whose findings are left out.
  std::vector<std::string> Deny;
  std::vector<std::string> Allow;
};

llvm::Expected<Report> explainFiles(const InspectOptions &Options);
llvm::Expected<Report> checkFiles(const InspectOptions &Options);

} // namespace gridfold
