/// \file
/// Variants for several block sizes often owe their gain to what their guards have in common. Then
/// one variant for all of those launches does the same for a fraction of the code.
#pragma once

#include "gridfold/Variants/Decisions.h"

namespace gridfold {

/// Makes sure that the last of several variants holds all the launches of the others, and returns
/// whether it does. Counted launches show what is worth having, so their variants stay apart.
bool planMerger(KernelDecision &Kernel);

/// \p OfWidest has the last variant's figures at the example launch of each other one, by slot.
void markSpares(KernelDecision &Kernel, const std::map<uint64_t, KernelFigures> &OfWidest,
                double MinGain);

} // namespace gridfold
