#include "gridfold/Variants/Decisions.h"
