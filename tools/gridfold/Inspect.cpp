#include "Commands.h"

#include "gridfold/Support/JsonFile.h"
#include "inspect/Inspect.h"

using namespace llvm;

namespace gridfold {

Expected<int> runExplain(const InspectArguments &Arguments) {
  auto Result = explainFiles(Arguments.Options);
  if (!Result)
    return Result.takeError();
  const bool ShowsAll = Arguments.All || !Arguments.Options.Kernels.empty();
  if (Error E = publish(
          Arguments.Output, [&] { return *Result; }, [&] { return toJSON(*Result); },
          [&](raw_ostream &OS) { printExplanation(*Result, ShowsAll, OS); }))
    return E;
  return 0;
}

Expected<int> runCheck(const InspectArguments &Arguments) {
  auto Result = checkFiles(Arguments.Options);
  if (!Result)
    return Result.takeError();
  if (!Arguments.Sarif.empty())
    if (Error E = writeJson(Arguments.Sarif, toSarif(*Result)))
      return E;
  if (Arguments.Sarif != "-")
    if (Error E = publish(
            Arguments.Output, [&] { return *Result; }, [&] { return toJSON(*Result); },
            [&](raw_ostream &OS) { printFindings(*Result, OS); }))
      return E;
  return Result->count(Severity::Error) == 0 ? 0 : 1;
}

} // namespace gridfold
