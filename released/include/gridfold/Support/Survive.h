#include "gridfold/Support/Isolated.h"
