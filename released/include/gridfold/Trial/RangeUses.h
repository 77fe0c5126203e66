#include "gridfold/Variants/RangeUses.h"
