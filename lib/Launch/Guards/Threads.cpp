/// \file
/// The most threads in a block, whatever its shape.

#include "gridfold/Launch/GuardKind.h"

using namespace llvm;

namespace gridfold {
namespace {

struct ThreadsGuard final : FieldGuard<uint64_t> {
  using FieldGuard::FieldGuard;

  void join(Launch &Into, const Launch &Other) const override {
    Into.MaxThreads = std::max(Into.MaxThreads, Other.MaxThreads);
  }
  bool meet(Launch &Into, const Launch &Other) const override {
    Into.MaxThreads = std::min(Into.MaxThreads, Other.MaxThreads);
    return true;
  }
  void describe(const Launch &Guard, std::vector<std::string> &Phrases) const override {
    if (Guard.MaxThreads != MaxFlatSize)
      Phrases.push_back("at most " + std::to_string(Guard.MaxThreads) + " threads");
  }
  // The runtime itself refuses more than MaxFlatSize.
  void test(const Launch &Guard, const HostLaunch &Actual, TestBuilder &B) const override {
    if (Guard.MaxThreads == MaxFlatSize)
      return;
    // The first test keeps the second product from wrapping.
    Value *Area = B.CreateMul(B.wide(Actual.Block[0]), B.wide(Actual.Block[1]));
    B.requireWithin(Area, 0, Guard.MaxThreads);
    B.requireWithin(B.CreateMul(Area, B.wide(Actual.Block[2])), 0, Guard.MaxThreads);
  }
  void bound(const Launch &Guard, LaunchBounds &Bounds) const override {
    Bounds.Flat.Max = std::min(saturate32(Guard.MaxThreads), MaxFlatSize);
  }
};

constexpr ThreadsGuard Threads{"max_threads", &Launch::MaxThreads};

} // namespace

const GuardKind &threadsGuard() { return Threads; }

} // namespace gridfold
