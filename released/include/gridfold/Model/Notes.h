#include "gridfold/Diagnose/Notes.h"
