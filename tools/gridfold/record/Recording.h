/// \file
/// Our side of the table that the recorder fills.
#pragma once

#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/Launch/Facts.h"
#include "launch-recorder/Table.h"

namespace gridfold {

class Recording {
public:
  static llvm::Expected<std::unique_ptr<Recording>>
  create(recording::Mode Wanted = recording::Mode::Record);
  Recording(const Recording &) = delete;
  Recording &operator=(const Recording &) = delete;
  ~Recording();

  /// A name under which other processes can open the table.
  std::string path() const;

  /// Tells the recorder which arguments to read, for each kernel that is waiting to know.
  void describeNewKernels();
  /// Returns the number of launches.
  uint64_t addTo(Facts &F);
  llvm::ArrayRef<recording::Kernel> kernels() const {
    return llvm::ArrayRef(Shared.Kernels).take_front(Shared.NumKernels);
  }
  uint64_t lostLaunches() const { return Shared.Lost; }

private:
  Recording(int FD, recording::Table &Shared) : FD(FD), Shared(Shared) {}

  int FD;
  recording::Table &Shared;
  uint32_t Described = 0;
  llvm::StringMap<ScalarArguments> ByFile;
};

} // namespace gridfold
