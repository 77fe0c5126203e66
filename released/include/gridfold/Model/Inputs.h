#include "gridfold/AMDGPU/Inputs.h"
