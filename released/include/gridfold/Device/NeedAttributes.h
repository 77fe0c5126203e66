#include "gridfold/AMDGPU/NeedAttributes.h"
