/// \file
/// What the recorder asks of the dynamic loader.
#pragma once

#include <string>

namespace gridfold::recording {

/// The real path of the loaded object that holds \p Address, or empty.
std::string fileOf(const void *Address);

/// The runtime's function of this name, as code at \p InCaller would find it without us.
void *findNext(const char *Name, const void *InCaller);

template <typename Function> Function *next(const char *Name, const void *InCaller) {
  return reinterpret_cast<Function *>(findNext(Name, InCaller));
}

} // namespace gridfold::recording
