/// \file
/// The text of the UserSemantic decoration that carries what no execution mode can.
#pragma once

#include "gridfold/Launch/Interval.h"

#include "llvm/IR/Function.h"
#include "llvm/Support/Error.h"

#include <map>

namespace gridfold {

struct CarriedFacts {
  /// By attribute, with canonical numbers. The flat size is apart, since its ends travel apart.
  std::map<llvm::StringRef, std::string> Attributes;
  Interval Flat{1, MaxU32};
  bool Uniform = false;
  bool Contracts = false;
  bool Skip = false;
  /// By parameter: the least and the greatest unsigned value.
  std::map<uint64_t, std::pair<uint64_t, uint64_t>> Arguments;

  /// From a kernel whose attributes are well formed.
  static CarriedFacts of(const llvm::Function &Kernel);
  /// Adds what \p Text says. Text that is not ours says nothing.
  llvm::Error parse(llvm::StringRef Text);
  std::string print() const;
  llvm::Error applyTo(llvm::Function &Kernel) const;
};

inline constexpr llvm::StringLiteral DecorationPrefix = "gridfold:";

} // namespace gridfold
