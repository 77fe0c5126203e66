/// \file
/// A stand-in for the HIP runtime. Under `gridfold verify` it runs each launch on the CPU, with and
/// without gridfold. Otherwise it runs nothing, and prints which kernel each launch reaches.
///
/// It follows the real runtime wherever a guard could notice: the first registration of a handle
/// wins, a stream can be captured, the same launches are refused, and every call leaves its mark on
/// the last error. All work is done at once, so there is never anything to wait for.
#pragma once

#include "Graph.h"
#include "Verifier.h"

#include <map>
#include <mutex>
#include <set>

/// Exports \p Target under further names. Their callers may pass more arguments after those that it
/// takes, such as a stream or flags, which mean nothing here.
#define GRIDFOLD_ALSO(Target) [[gnu::alias(#Target)]] decltype(Target)

namespace gridfold {

struct Runtime {
  /// Locked for as long as the result lives, which in `runtime()->...` is the whole statement.
  struct Lock {
    std::unique_lock<std::recursive_mutex> Held;
    Runtime *State;
    Runtime *operator->() const { return State; }
  };

  /// Null if \p Handle is not registered. Otherwise its unit's figures have been read.
  const Symbol *kernel(const void *Handle);
  /// What would have run had the guard kept the original's handle. It may be another unit's copy.
  const Symbol *originalOf(const Symbol &Picked);

  std::recursive_mutex Mutex;
  std::map<const void *, Symbol> Kernels;
  std::map<const void *, Symbol> Variables;
  std::set<hipStream_t> Streams;
  /// The streams that join one capture share its graph.
  std::map<hipStream_t, std::shared_ptr<Graph>> Capturing;
  unsigned Modules = 0;
  /// Null unless the program runs under `gridfold verify`.
  std::unique_ptr<Verifier> Judge = Verifier::fromEnvironment();
  bool Records = !Judge && std::getenv("GRIDFOLD_QUIET") == nullptr;
};
Runtime::Lock runtime();

/// Every entry point returns through this. Before HIP 7 even success replaces the thread's last
/// error. With GRIDFOLD_RUNTIME_ERRORS=sticky, as since HIP 7, only another error does.
hipError_t setLastError(hipError_t Error);
inline hipError_t require(bool Condition, hipError_t Otherwise = hipErrorInvalidValue) {
  return setLastError(Condition ? hipSuccess : Otherwise);
}

bool isStream(hipStream_t Stream);
hipError_t copy3D(const Copy3D &Copy);
/// Whatever its stream is doing.
hipError_t launchNow(const hipLaunchConfig_t &Launch, const void *Handle, void **Arguments);

/// Stores a result through a pointer that the caller may have left null.
template <typename T> hipError_t answer(T *To, std::type_identity_t<T> Value) {
  if (To)
    *To = std::move(Value);
  return require(To != nullptr);
}

} // namespace gridfold
