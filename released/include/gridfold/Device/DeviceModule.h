#include "gridfold/AMDGPU/DeviceModule.h"
