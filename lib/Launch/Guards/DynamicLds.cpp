/// \file
/// Whether a launch may ask for dynamic LDS. The code assumes nothing, but a variant for launches
/// that ask for none is free to use more static LDS than its original.

#include "gridfold/Launch/GuardKind.h"

using namespace llvm;

namespace gridfold {
namespace {

struct DynamicLdsGuard final : FieldGuard<bool> {
  using FieldGuard::FieldGuard;

  void join(Launch &Into, const Launch &Other) const override {
    Into.MayUseDynamicLds |= Other.MayUseDynamicLds;
  }
  bool meet(Launch &Into, const Launch &Other) const override {
    Into.MayUseDynamicLds &= Other.MayUseDynamicLds;
    return true;
  }
  void test(const Launch &Guard, const HostLaunch &Actual, TestBuilder &B) const override {
    if (!Guard.MayUseDynamicLds)
      B.requireWithin(Actual.DynamicLds, 0, 0);
  }
};

constexpr DynamicLdsGuard DynamicLds{"dynamic_lds", &Launch::MayUseDynamicLds};

} // namespace

const GuardKind &dynamicLdsGuard() { return DynamicLds; }

} // namespace gridfold
