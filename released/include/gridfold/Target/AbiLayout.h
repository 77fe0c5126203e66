#include "gridfold/AMDGPU/AbiLayout.h"
