#include "gridfold/AMDGPU/InputRules.h"
