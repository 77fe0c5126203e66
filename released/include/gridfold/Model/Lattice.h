#include "gridfold/Support/Lattice.h"
