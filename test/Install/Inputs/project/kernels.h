#include "mini_hip.h"

constexpr int Block = 128;

template <typename T> __global__ void scale(T *P, T By) { P[globalId()] *= By; }
