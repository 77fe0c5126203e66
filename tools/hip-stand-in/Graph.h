/// \file
/// Work that is put off: what a stream captures, and what a program puts into a graph itself.
#pragma once

#include "HipAbi.h"

#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

namespace gridfold {

/// A launch with its own copy of the arguments.
struct KeptLaunch {
  /// Null if the kernel is not registered.
  static std::shared_ptr<KeptLaunch> of(const hipKernelNodeParams &Given);
  hipError_t run() const;

  hipKernelNodeParams Parameters;
  std::vector<std::string> Bytes = {};
  std::vector<void *> Addresses = {};
};

struct Node {
  /// The values of hipGraphNodeType.
  enum Kind : uint8_t { Kernel, Memcpy, Memset, Host, Child, Empty } Is;
  std::function<hipError_t()> Work = {};
  std::shared_ptr<KeptLaunch> Launch = {};
  std::vector<const Node *> After = {};
  /// In a copy of a graph, the node from which it was made.
  const Node *Origin = nullptr;
  bool IsEnabled = true;
};

/// An executable graph is a copy in which each node comes after those that it depends on.
using Graph = std::list<Node>;

/// Does \p Work now, unless \p Stream is being captured.
hipError_t enqueue(hipStream_t Stream, Node Work);

} // namespace gridfold
