#include "gridfold/Analysis/PointerFlow.h"
