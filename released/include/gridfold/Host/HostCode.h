#include "gridfold/HIPHost/HostCode.h"
#include "gridfold/Variants/Dispatch.h"
