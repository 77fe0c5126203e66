/// \file
/// Random modules that are rich in inputs, calls and launch attributes. They avoid the constructs
/// on which LLVM's attributor is wrong, which have lit tests of their own.
#pragma once

#include "Random.h"

#include <set>
#include <string>
#include <vector>

namespace gridfold {

struct RandomFunction {
  std::string Name;
  std::string Text;
  /// What it can really call, by index, and whether it reads work-item id y itself.
  std::set<unsigned> Callees;
  bool ReadsY = false;
  bool IsKernel = false;
  /// The flat maximum that it declares.
  unsigned MaxFlat = 1024;
};

struct RandomCallGraph {
  explicit RandomCallGraph(unsigned Seed);
  std::string text() const;

  std::string Prologue;
  std::vector<RandomFunction> Functions;
};

} // namespace gridfold
