#include "gridfold/Analysis/ValueRanges.h"
