#include "gridfold/Analysis/CallGraph.h"
