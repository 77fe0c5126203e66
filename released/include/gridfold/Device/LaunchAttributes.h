#include "gridfold/AMDGPU/LaunchAttributes.h"
