#include "Commands.h"
#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/Report/Comparison.h"

using namespace llvm;

namespace gridfold {

Expected<int> runCompare(const CompareArguments &Arguments) {
  auto Before = readKernels(Arguments.Before);
  if (!Before)
    return Before.takeError();
  auto After = readKernels(Arguments.After);
  if (!After)
    return After.takeError();
  for (std::vector<KernelFigures> *Side : {&*Before, &*After})
    erase_if(*Side, std::mem_fn(&KernelFigures::isStub));
  const Comparison Rows = compareKernels(*Before, *After);
  if (Error E = publish(
          Arguments.Output, [&] { return reportOf(Rows); },
          [&] { return json::Value(comparisonJSON(Rows)); },
          [&](raw_ostream &OS) { printComparison(Rows, OS); }))
    return E;
  return 0;
}

} // namespace gridfold
