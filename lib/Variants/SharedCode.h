/// \file
/// The guards of a file's kernels often differ only in their constants. The back end then compiles
/// one function, which reads those constants from a record for each kernel.
#pragma once

#include "llvm/IR/Module.h"

#include <map>

namespace gridfold {

class SharedCode {
public:
  /// Takes over \p F, which nothing calls, which has no phi, and whose first parameter is a pointer
  /// that it does not use.
  void add(llvm::Function &F);

  /// One record for each function, in the order of `add`. It starts with the address of code that
  /// does what the function did, if it is given the record as its first argument.
  std::vector<llvm::GlobalVariable *> finish();

private:
  struct Member {
    size_t Position;
    std::vector<llvm::Constant *> Constants;
  };
  struct Group {
    llvm::Function *Code;
    /// Where each member's constants belong.
    std::vector<llvm::Use *> Places;
    std::vector<Member> Members;
  };
  std::vector<Group> Groups;
  /// Positions in Groups.
  std::multimap<std::vector<uintptr_t>, size_t> ByOutline;
  size_t Count = 0;
};

} // namespace gridfold
