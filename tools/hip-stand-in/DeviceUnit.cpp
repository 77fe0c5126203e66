#include "DeviceUnit.h"

#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Emulator/Verification.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Launch/LaunchBounds.h"
#include "gridfold/Support/Files.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace llvm::support::endian;

namespace gridfold {

/// The runtime is given only the address of a bundle, whose header must then tell its length.
static StringRef bundleAt(const char *Start) {
  if (std::strncmp(Start, "CCOB", 4) == 0)
    return {Start, read16le(Start + 4) == 2 ? read32le(Start + 8) : read64le(Start + 8)};
  constexpr StringLiteral Magic = "__CLANG_OFFLOAD_BUNDLE__";
  if (std::strncmp(Start, Magic.data(), Magic.size()) != 0)
    return {};
  const char *Entry = Start + Magic.size() + 8;
  size_t Length = 0;
  for (uint64_t Left = read64le(Entry - 8); Left != 0; --Left, Entry += 24 + read64le(Entry + 16))
    Length = std::max(Length, read64le(Entry) + read64le(Entry + 8));
  return {Start, Length};
}

void DeviceUnit::readFigures(VerifySettings *Settings) {
  if (!Bundle)
    return;
  const bool IsPaired = Settings && !Settings->IsBuilt;
  const auto Visit = [&](MemoryBufferRef Part) -> Error {
    if (!Figures.empty() || !Stem.empty())
      return Error::success();
    if (IsPaired) {
      const std::string Path =
          formatv("{0}/{1}", Settings->Directory, xxh3_64bits(Part.getBuffer()));
      const auto OfStock = expectedToOptional(
          json::parse<std::vector<KernelFigures>>(contentsOrEmpty(Path + ".json")));
      if (!OfStock)
        return Error::success();
      Stem = Path;
      for (const KernelFigures &K : *OfStock)
        StockFigures[K.Name] = K;
    }
    const auto Own = expectedToOptional(readOwnCodeObject(Part, /*CountsInstructions=*/false));
    if (!Own || Own->empty())
      return Error::success();
    if (const StringRef Gpu = Own->front().Processor; Settings && !IsPaired) {
      if (!is_contained({StringRef(), Gpu, Gpu.split(':').first}, Settings->Processor))
        return Error::success();
      if (Settings->Processor.empty())
        Settings->Processor = Gpu.split(':').first;
    }
    Object = Part.getBuffer();
    for (const KernelFigures &K : *Own)
      Figures[K.Name] = K;
    if (!IsPaired)
      StockFigures = Figures;
    return Error::success();
  };
  consumeError(forEachCodeObject({bundleAt(std::exchange(Bundle, nullptr)), ""}, Visit));
}

std::optional<std::vector<size_t>> DeviceUnit::argumentSizes(StringRef Kernel) {
  if (Arguments.empty())
    consumeError(readArguments({Object, ""}).moveInto(Arguments));
  const auto Own = Arguments.find(Kernel);
  if (Own == Arguments.end())
    return std::nullopt;
  std::vector<size_t> Sizes;
  for (const KernelArgument &Each : Own->second)
    if (!Each.Kind.starts_with("hidden_"))
      Sizes.push_back(Each.Size);
  return Sizes;
}

const KernelFigures &DeviceUnit::figuresOf(StringRef Kernel, bool OfStock) const {
  if (const auto Own = Figures.find(Kernel); !OfStock && Own != Figures.end())
    return Own->second;
  static const auto *const Unknown = [] {
    auto *K = new KernelFigures;
    K->MaxBlockSize = MaxFlatSize;
    return K;
  }();
  const auto Original = StockFigures.find(Kernel.split(VariantMarker).first);
  return Original == StockFigures.end() ? *Unknown : Original->second;
}

LaunchError refusalOf(const hipLaunchConfig_t &Launch, const KernelFigures &Kernel) {
  const Processor Gpu = Processor::of(Kernel);
  if (std::string Why = Gpu.whyRefused(Launch.Grid, Launch.Block); !Why.empty())
    return {hipErrorInvalidConfiguration, Why};
  if (std::string Why = Gpu.whyNoRoom(Kernel.LdsBytes, Launch.SharedBytes); !Why.empty())
    return {hipErrorInvalidValue, Why};
  if (const uint64_t Threads = volume(Launch.Block); Threads > Kernel.MaxBlockSize)
    return {Threads > MaxFlatSize ? hipErrorInvalidConfiguration : hipErrorLaunchFailure,
            formatv("the block has {0} threads, and the kernel allows {1}", Threads,
                    Kernel.MaxBlockSize)};
  return {};
}

} // namespace gridfold
