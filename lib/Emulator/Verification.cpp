#include "gridfold/Emulator/Verification.h"

#include "gridfold/Support/JsonFields.h"

#include <numeric>

namespace gridfold {

uint64_t Executed::total() const { return std::reduce(ByClass.begin(), ByClass.end()); }

Executed &Executed::operator+=(const Executed &More) {
  for (auto [Own, Added] : llvm::zip_equal(ByClass, More.ByClass))
    Own += Added;
  return *this;
}

template <> struct JsonFields<Executed> {
  static void visit(auto &V, auto Visit) {
    for (auto [Name, Count] : llvm::zip_equal(Executed::Names, V.ByClass))
      Visit(Name, Count);
    uint64_t Total = V.total();
    Visit("total", Total);
  }
};
GRIDFOLD_DEFINE_JSON(Executed)

template <> struct JsonFields<TakenKernel> {
  static void visit(auto &V, auto Visit) {
    Visit("name", V.Name);
    Visit("launches", V.Launches);
    Visit("compared", V.Compared);
  }
};
GRIDFOLD_DEFINE_JSON(TakenKernel)

template <> struct JsonFields<KernelVerdict> {
  static void visit(auto &V, auto Visit) {
    Visit("name", V.Name);
    Visit("verdict", V.Verdict);
    Visit("why", V.Why);
    Visit("launch", V.Launch);
    Visit("picked", V.Picked);
    Visit("launches", V.Launches);
    Visit("launches_to_variants", V.LaunchesToVariants);
    Visit("launches_compared", V.LaunchesCompared);
    Visit("launches_within_tolerance", V.LaunchesWithinTolerance);
    Visit("operations_before", V.OperationsBefore);
    Visit("operations_after", V.OperationsAfter);
    Visit("before", V.Before);
    Visit("after", V.After);
    Visit("taken", V.Taken);
    Visit("sampled", V.WasSampled);
    Visit("findings", V.Findings);
  }
};
GRIDFOLD_DEFINE_JSON(KernelVerdict)

template <> struct JsonFields<Verification> {
  static void visit(auto &V, auto Visit) {
    Visit("kernels", V.Kernels);
    Visit("why_undecided", V.WhyUndecided);
    Visit("ran_out_of_time", V.RanOutOfTime);
    Visit("stopped_after_sample", V.StoppedAfterSample);
    Visit("processor", V.Processor);
  }
};
GRIDFOLD_DEFINE_JSON(Verification)

template <> struct JsonFields<VerifySettings> {
  static void visit(auto &V, auto Visit) {
    Visit("directory", V.Directory);
    Visit("processor", V.Processor);
    Visit("max_groups", V.MaxGroups);
    Visit("max_launches", V.MaxLaunches);
    Visit("timeout_seconds", V.TimeoutSeconds);
    Visit("machine", V.Machine);
    Visit("built", V.IsBuilt);
  }
};
GRIDFOLD_DEFINE_JSON(VerifySettings)

} // namespace gridfold
