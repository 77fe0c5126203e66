#include "gridfold/Variants/TripCounts.h"
