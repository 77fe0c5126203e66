#include "gridfold/Launch/Widening.h"

#include "gridfold/Launch/KernelNames.h"

#include <numeric>

using namespace llvm;

namespace gridfold {

bool isWideName(StringRef Symbol) {
  uint64_t Slot = 0;
  return isVariantName(Symbol) && !Symbol.rsplit('.').second.getAsInteger(10, Slot) &&
         Slot > WideSlots;
}

std::optional<Widening> Widening::of(const Dim3<uint32_t> &Block, uint64_t Factor) {
  const uint64_t Asked = volume(Block);
  if (Block[0] % Factor != 0 || (Asked % WaveSize != 0 && Asked != WaveSize / 2))
    return std::nullopt;
  const uint64_t Threads = std::lcm(Asked / Factor, WaveSize);
  return Widening{Factor, Threads * Factor / Asked, Threads};
}

uint64_t Widening::wavesReplaced(uint64_t Lanes) const {
  return Blocks * divideCeil(Threads * Factor / Blocks, Lanes) * Lanes / Threads;
}

template <> struct JsonFields<Widening> {
  static void visit(auto &V, auto Visit) {
    Visit("factor", V.Factor);
    Visit("blocks", V.Blocks);
    Visit("threads", V.Threads);
    Visit("parameters", V.Parameters);
  }
};
GRIDFOLD_DEFINE_JSON(Widening)

} // namespace gridfold
