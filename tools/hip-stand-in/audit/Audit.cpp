/// \file
/// A program that is already built links the real HIP runtime, and the stand-in is loaded in front
/// of it. The loader asks this library about each function that would still reach the real one, and
/// is given one that stops the run and says why. See rtld-audit(7).

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <dlfcn.h>
#include <link.h>
#include <utility>

namespace {

/// HIP has about half as many functions.
constexpr size_t MaxNames = 1024;
std::array<const char *, MaxNames> Names;
std::atomic<size_t> Used;
link_map *Program;

template <size_t Number> void stop() {
  reinterpret_cast<void (*)(const char *)>(dlsym(Program, "gridfoldUnknownCall"))(
      Number + 1 == MaxNames ? "a function" : Names[Number]);
}

constexpr auto Stops = []<size_t... Numbers>(std::index_sequence<Numbers...>) {
  return std::array<void (*)(), MaxNames>{stop<Numbers>...};
}(std::make_index_sequence<MaxNames>());

} // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
unsigned la_version(unsigned) { return LAV_CURRENT; }

unsigned la_objopen(link_map *Object, Lmid_t, uintptr_t *) {
  if (!Program)
    Program = Object;
  return std::strstr(Object->l_name, "libamdhip64") ? LA_FLG_BINDTO : LA_FLG_BINDFROM;
}

uintptr_t la_symbind64(Elf64_Sym *Symbol, unsigned, uintptr_t *, uintptr_t *Definer, unsigned *,
                       const char *Name) {
  // For dlsym the loader asks whichever library has the symbol.
  if (!std::strstr(std::bit_cast<link_map *>(*Definer)->l_name, "libamdhip64") ||
      ELF64_ST_TYPE(Symbol->st_info) != STT_FUNC ||
      std::strncmp(Name + std::strspn(Name, "_"), "hip", 3) != 0)
    return Symbol->st_value;
  const size_t Number = std::min(Used++, MaxNames - 1);
  Names[Number] = Name;
  return reinterpret_cast<uintptr_t>(Stops[Number]);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
