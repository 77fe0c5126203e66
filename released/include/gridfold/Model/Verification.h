#include "gridfold/Emulator/Verification.h"
