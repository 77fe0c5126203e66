#include "gridfold/AMDGPU/Processor.h"
