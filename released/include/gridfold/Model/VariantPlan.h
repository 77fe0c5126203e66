#include "gridfold/Variants/VariantPlan.h"
