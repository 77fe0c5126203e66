/// \file
/// `gridfold time`: runs a program with its variants and with its originals, and compares.
#pragma once

#include "Record.h"
#include "gridfold/Report/Report.h"

namespace gridfold {

struct TimeOptions {
  /// Its output may be empty, for none.
  RecordOptions Run;
  unsigned Runs = 5;
  OutputOptions Output;
};

llvm::Expected<int> runTime(const TimeOptions &Options);

/// One figure from each run, sorted.
struct Sample {
  std::vector<double> Microseconds = {};

  void add(double Time) { Microseconds.insert(llvm::upper_bound(Microseconds, Time), Time); }
  double least() const { return Microseconds.front(); }
  double most() const { return Microseconds.back(); }
  double median() const {
    return (Microseconds[Microseconds.size() / 2] + Microseconds[(Microseconds.size() - 1) / 2]) /
           2;
  }
};

/// The launches that the guards send to one kernel, which may be a variant.
struct Timing {
  enum Outcome : uint8_t { NotTimed, WithinNoise, Faster, Slower };

  /// In all the runs with variants.
  uint64_t Launches = 0;
  Sample Before = {};
  Sample After = {};

  /// With fewer than \p Runs figures on a side, it was not timed.
  Outcome outcome(unsigned Runs) const;
};

struct Timings {
  unsigned Runs = 0;
  /// By symbol, the mean time of a launch.
  std::map<std::string, Timing> Kernels = {};
  /// The sum over all launches.
  Timing Total = {};
};

llvm::Error publishTimings(const Timings &All, const OutputOptions &To);

} // namespace gridfold
