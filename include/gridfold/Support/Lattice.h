/// \file
/// What the solver needs of a fact.
#pragma once

#include <concepts>

namespace gridfold {

/// A small immutable value of a join-semilattice. Bottom is "nothing seen yet"; `join` is
/// commutative, associative and idempotent, and only ever loses precision.
template <typename L>
concept Lattice = std::regular<L> && requires(const L &A, const L &B) {
  { L::bottom() } -> std::same_as<L>;
  { A.join(B) } -> std::same_as<L>;
};

} // namespace gridfold
