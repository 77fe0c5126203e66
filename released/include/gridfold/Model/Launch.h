#include "gridfold/Launch/Launch.h"
