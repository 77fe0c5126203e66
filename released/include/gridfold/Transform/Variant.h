#include "gridfold/Variants/Variant.h"
