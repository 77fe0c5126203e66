#include "gridfold/AMDGPU/Inputs.h"

#include <array>

namespace gridfold {

static constexpr std::array<llvm::StringLiteral, NumInputs> Names = {
    "workitem-id-x",      "workitem-id-y",     "workitem-id-z",
    "workgroup-id-x",     "workgroup-id-y",    "workgroup-id-z",
    "cluster-id-x",       "cluster-id-y",      "cluster-id-z",
    "dispatch-ptr",       "dispatch-id",       "lds-kernel-id",
    "implicitarg-ptr",    "queue-ptr",         "hostcall-ptr",
    "multigrid-sync-arg", "heap-ptr",          "default-queue",
    "completion-action",  "flat-scratch-init", "wwm"};

llvm::StringRef inputName(Input I) { return Names[static_cast<unsigned>(I)]; }

std::optional<Input> inputNamed(llvm::StringRef Name) {
  for (Input I : allInputs())
    if (inputName(I) == Name)
      return I;
  return std::nullopt;
}

} // namespace gridfold
