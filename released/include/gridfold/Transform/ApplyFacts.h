#include "gridfold/Variants/ApplyFacts.h"
