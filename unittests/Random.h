/// \file
/// Seeded choices that are the same with every standard library.
#pragma once

#include <initializer_list>
#include <random>

namespace gridfold {

class Random {
public:
  explicit Random(unsigned Seed) : Engine(Seed) {}
  unsigned below(size_t Limit) { return Engine() % Limit; }
  bool oneIn(unsigned N) { return below(N) == 0; }
  template <typename T> T pick(std::initializer_list<T> Choices) {
    return Choices.begin()[below(Choices.size())];
  }
  template <typename T> void shuffle(T &Items) {
    for (size_t I = Items.size(); I > 1; --I)
      std::swap(Items[I - 1], Items[below(I)]);
  }

private:
  std::mt19937 Engine;
};

} // namespace gridfold
