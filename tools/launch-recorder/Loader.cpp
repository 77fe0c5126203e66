#include "Loader.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <dlfcn.h>
#include <link.h>
#include <span>

namespace gridfold::recording {

// dladdr would also look for the nearest symbol, through all of them, at each registration.
std::string fileOf(const void *Address) {
  struct Search {
    uintptr_t Address;
    const char *Name;
  } Wanted{reinterpret_cast<uintptr_t>(Address), nullptr};
  dl_iterate_phdr(
      [](dl_phdr_info *Object, size_t, void *Data) {
        auto &S = *static_cast<Search *>(Data);
        if (std::ranges::any_of(std::span(Object->dlpi_phdr, Object->dlpi_phnum),
                                [&](const ElfW(Phdr) & H) {
                                  return H.p_type == PT_LOAD &&
                                         S.Address - Object->dlpi_addr - H.p_vaddr < H.p_memsz;
                                }))
          S.Name = Object->dlpi_name[0] == '\0' ? "/proc/self/exe" : Object->dlpi_name;
        return S.Name ? 1 : 0;
      },
      &Wanted);
  std::array<char, PATH_MAX> Path{};
  return Wanted.Name && realpath(Wanted.Name, Path.data()) ? Path.data() : "";
}

// HIP is not in the global scope if it came in with a library that was opened locally.
void *findNext(const char *Name, const void *InCaller) {
  void *Found = dlsym(RTLD_NEXT, Name);
  if (void *Caller = Found ? nullptr : dlopen(fileOf(InCaller).c_str(), RTLD_LAZY | RTLD_NOLOAD))
    Found = dlsym(Caller, Name);
  return Found;
}

} // namespace gridfold::recording
