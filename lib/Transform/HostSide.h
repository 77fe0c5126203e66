/// \file
/// What a variant may ask of the host, which is kept in an attribute of the kernel.
#pragma once

#include "UniformValues.h"

namespace gridfold {

class HostSide {
public:
  /// Nothing unless the host has made an offer to \p Kernel.
  static std::optional<HostSide> of(llvm::Function &Kernel, const DeviceModule &M);

  /// Whether the host passes all of \p Wanted.
  bool passes(llvm::ArrayRef<HostValue> Wanted) { return ask(Agreed.List, Wanted); }
  /// Whether the host takes the variant only if it can compute \p Condition.
  bool checks(const HostValue &Condition) { return ask(Agreed.Conditions, Condition); }
  void save(llvm::Function &Kernel) const;

  HostValues Agreed;
  UniformValues Uniform;

  /// Each value takes a scalar register or two, and each condition some of the host's time.
  static constexpr size_t MaxValues = 32;

private:
  bool ask(std::vector<HostValue> &List, llvm::ArrayRef<HostValue> Wanted) const;

  bool MayAsk = false;
};

} // namespace gridfold
