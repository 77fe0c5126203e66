#include "gridfold/Support/Graph.h"
