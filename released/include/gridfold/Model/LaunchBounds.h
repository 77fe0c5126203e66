#include "gridfold/Launch/LaunchBounds.h"
