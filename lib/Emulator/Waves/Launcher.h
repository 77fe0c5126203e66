/// \file
/// Starts a kernel's waves with what its descriptor and its metadata ask for, and nothing else.
#pragma once

#include "Image.h"
#include "gridfold/AMDGPU/CodeObject.h"

namespace gridfold::waves {

struct Kernel {
  KernelFigures Figures;
  std::vector<KernelArgument> Arguments;
};

RunResult launch(Image &Code, const Kernel &K, const Dispatch &Launch);

} // namespace gridfold::waves
