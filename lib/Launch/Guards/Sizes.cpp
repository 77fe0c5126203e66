/// \file
/// The block and the grid, each as a range in three dimensions.

#include "gridfold/Launch/GuardKind.h"

using namespace llvm;

namespace gridfold {
namespace {

class SizesGuard final : public FieldGuard<Dim3<Interval>> {
public:
  constexpr SizesGuard(StringLiteral Name, Dim3<Interval> Launch::*Field,
                       Dim3<Value *> HostLaunch::*OnHost, Dim3<Interval> LaunchBounds::*OnDevice)
      : FieldGuard(Name, Field), OnHost(OnHost), OnDevice(OnDevice) {}

  void join(Launch &Into, const Launch &Other) const override {
    for (auto [Own, Size] : zip_equal(Into.*Field, Other.*Field))
      Own = Own.join(Size);
  }
  // An empty range shows in the bounds.
  bool meet(Launch &Into, const Launch &Other) const override {
    for (auto [Own, Size] : zip_equal(Into.*Field, Other.*Field))
      Own = Own.meet(Size);
    return true;
  }
  void describe(const Launch &Guard, std::vector<std::string> &Phrases) const override {
    Phrases.push_back(Name.str() + " " + describeBox(Guard.*Field));
  }
  void test(const Launch &Guard, const HostLaunch &Actual, TestBuilder &B) const override {
    for (auto [Size, Allowed] : zip_equal(Actual.*OnHost, Guard.*Field))
      B.requireWithin(Size, Allowed.Min, Allowed.Max);
  }
  void bound(const Launch &Guard, LaunchBounds &Bounds) const override {
    for (auto [Own, Size] : zip_equal(Bounds.*OnDevice, Guard.*Field))
      Own = Own.meet(Size);
  }

private:
  Dim3<Value *> HostLaunch::*OnHost;
  Dim3<Interval> LaunchBounds::*OnDevice;
};

constexpr SizesGuard Block{"block", &Launch::Block, &HostLaunch::Block, &LaunchBounds::Shape};
constexpr SizesGuard Grid{"grid", &Launch::Grid, &HostLaunch::Grid, &LaunchBounds::Groups};

} // namespace

const GuardKind &blockGuard() { return Block; }
const GuardKind &gridGuard() { return Grid; }

} // namespace gridfold
