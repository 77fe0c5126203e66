#include "gridfold/AMDGPU/ModuleFile.h"
