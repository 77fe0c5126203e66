#include "gridfold/Analysis/PointsTo.h"
