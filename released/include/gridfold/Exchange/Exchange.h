#include "gridfold/Passes/Exchange.h"
