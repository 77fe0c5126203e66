#include "gridfold/Support/Fixpoint.h"
