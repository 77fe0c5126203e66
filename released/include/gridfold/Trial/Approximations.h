#include "gridfold/Variants/Approximations.h"
