#include "kernels.h"
void fromShared() { scale<float><<<3, 64>>>(nullptr, 2); }
