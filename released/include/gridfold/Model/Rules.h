#include "gridfold/Diagnose/Rules.h"
