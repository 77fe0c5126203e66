#include "gridfold/Analysis/LaunchValues.h"
