#include "gridfold/AMDGPU/KernelFigures.h"
