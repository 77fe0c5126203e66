/// \file
/// Adds one launch to a kernel's cases.
#pragma once

#include "Table.h"

namespace gridfold {

namespace recording {

/// \p Launch has its six sizes filled in. \p Arguments is what hipLaunchKernel was given.
void count(Kernel &K, Values &Launch, void *const *Arguments, bool UsesDynamicLds);

} // namespace recording

} // namespace gridfold
