/// \file
/// The sizes and the arguments of one launch in host code.
#pragma once

#include "Evaluator.h"
#include "gridfold/HIPHost/HipRuntime.h"
#include "gridfold/Launch/Launch.h"

namespace gridfold {

class SiteReader {
public:
  /// \p Call is one of the ExposedLaunches, and \p Marker has its configuration.
  SiteReader(Evaluator &Values, llvm::CallBase &Marker, llvm::CallBase &Call)
      : Values(Values), Marker(Marker), Call(Call) {}

  /// One case for each way to a kernel, unless there are more than \p Limit.
  std::vector<Case> kernelCases(size_t Limit);
  /// Each of \p Starts with each chain of calls, as far as there are not too many.
  std::vector<Case> withCallers(llvm::ArrayRef<Case> Starts);
  /// The handle that is launched, or null if it is not known.
  llvm::GlobalVariable *kernelIn(const Case &C);
  /// The type of the stub that is called; or null, and how many arguments are in sight.
  using Signature = std::pair<llvm::FunctionType *, size_t>;
  Signature signatureIn(const Case &C);
  /// For an unknown handle: whether a call fits the kernel whose stub launches with \p InStub.
  bool fits(llvm::CallBase &InStub, Signature Given);
  /// Nothing if it is decided when the program runs.
  std::optional<LaunchKind> kindIn(const Case &C);

  /// It has no launches if the case cannot get here. \p InStub is null for another file's kernel.
  LaunchSite read(const Case &Way, llvm::CallBase *InStub);

private:
  bool callsStub() const;
  llvm::Value *handle() const;
  uint64_t fewestThreads(unsigned WaveSize);
  void splitByTests(ValueAt Scalar);
  void split(llvm::Value *V, bool NeedsAllKnown, size_t Limit);
  void addCallers(const Case &Start, std::vector<Case> &Ways);
  llvm::SmallVector<ValueAt> addresses(llvm::CallBase &Launch, const Case &C);
  ValueAt atSite(ValueAt Seen) const;
  ValueAt scalarAt(ValueAt Address, int64_t Offset, unsigned Bytes, const Case &C);
  Interval size(unsigned Operand, const Case &C, uint32_t WorthKnowingBelow);
  std::optional<ArgumentFact> argument(uint64_t Index, ValueAt Scalar, const Case &C);
  void addFields(uint64_t Index, ValueAt Address, const Case &C, Launch &L);
  Launch launchIn(const Case &C, llvm::ArrayRef<ValueAt> Addresses,
                  llvm::ArrayRef<ValueAt> Scalars);

  Evaluator &Values;
  llvm::CallBase &Marker;
  llvm::CallBase &Call;
  std::vector<Case> Cases;
};

} // namespace gridfold
