/// \file
/// Random kernels and callees that write down what they learn about their launch, by right and by
/// nearly right means, and launches that keep their promises.
#pragma once

#include "gridfold/Exec/Program.h"

namespace gridfold {

struct RandomKernel {
  std::string Name;
  std::vector<Dispatch> Launches;
};

/// Each kernel takes a pointer to this many bytes, and a 32-bit number.
inline constexpr size_t RandomKernelOutput = 64;

struct RandomKernels {
  RandomKernels(unsigned Seed, unsigned Count);
  std::string Text;
  std::vector<RandomKernel> Kernels;
};

} // namespace gridfold
