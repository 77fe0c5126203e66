#include "gridfold/Variants/Measure.h"
