/// \file
/// Chains of calls as the source has them, with inlined functions put back.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Analysis/Reason.h"
#include "gridfold/Diagnose/Diagnose.h"

namespace gridfold {

/// The frames of each call, in order, and then those of \p At or else of \p Last.
std::vector<Frame> chainOf(llvm::ArrayRef<const llvm::CallBase *> Calls, const llvm::Function &Last,
                           const llvm::Instruction *At = nullptr);

/// Something that a user writes, and that the libraries or the compiler turn into a need.
struct Construct {
  llvm::StringRef Name = {};
  /// Only for one that needs many inputs at once.
  llvm::StringRef Remedy = {};
};

/// Its name is empty if it is not known.
Construct constructBehind(const Reason &Why, llvm::ArrayRef<Frame> Chain);

/// What the last function of the chain does, such as "calls llvm.trap".
std::string describeEnd(const Reason &Why);

/// With no functions yet.
ModuleNotes notesFor(const DeviceModule &M);

} // namespace gridfold
