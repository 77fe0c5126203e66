#include "gridfold/Launch/KernelNames.h"
