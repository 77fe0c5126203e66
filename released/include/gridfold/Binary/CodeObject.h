#include "gridfold/AMDGPU/CodeObject.h"
