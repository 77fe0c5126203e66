/// \file
/// Random kernels and callees that write down what they learn about their launch, by right and by
/// nearly right means, and launches that keep their promises.
#pragma once

#include "gridfold/Emulator/Program.h"

namespace gridfold {

struct RandomKernel {
  std::string Name;
  std::vector<Dispatch> Launches;
  /// Its last argument is this much less than the work-items in x.
  uint32_t Shortfall = 0;
};

/// Each kernel takes a pointer to its output, a 32-bit number, a pointer to its input, and a size.
inline constexpr size_t RandomKernelInput = 4096;
inline constexpr size_t RandomKernelOutput = 64;

struct RandomKernels {
  RandomKernels(unsigned Seed, unsigned Count);
  std::string Text;
  std::vector<RandomKernel> Kernels;
};

} // namespace gridfold
