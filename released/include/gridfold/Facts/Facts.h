#include "gridfold/Launch/Facts.h"
