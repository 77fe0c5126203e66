#include "gridfold/Launch/Interval.h"
