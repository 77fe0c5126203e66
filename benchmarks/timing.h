// The best of several timings, for the benchmarks' programs.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>

/// Nanoseconds for each of the \p Count things that \p Run does.
template <typename Work> double fastest(int Rounds, double Count, Work Run) {
  double Best = HUGE_VAL;
  for (int Round = 0; Round < Rounds; ++Round) {
    const auto Start = std::chrono::steady_clock::now();
    Run();
    const std::chrono::duration<double, std::nano> Time = std::chrono::steady_clock::now() - Start;
    Best = std::min(Best, Time.count() / Count);
  }
  return Best;
}
