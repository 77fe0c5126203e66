#include "gridfold/Report/Report.h"

#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Diagnose/Rules.h"
#include "gridfold/Launch/LaunchBounds.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {

std::vector<Note> checkFigures(const KernelFigures &K) {
  const Processor Cpu = Processor::of(K);
  std::vector<Note> Found;
  auto Report = [&](const Rule &R, uint64_t Cost, const Twine &Text) {
    Found.push_back(R.finding(Text));
    Found.back().Cost = Cost;
  };
  uint32_t Required = K.RequiredShape.empty() ? 0 : 1;
  for (uint64_t Size : K.RequiredShape)
    Required = saturate32(uint64_t{Required} * saturate32(Size));
  const uint32_t Block = std::min(Required == 0 ? MaxU32 : Required, saturate32(K.MaxBlockSize));
  if (Required > K.MaxBlockSize)
    Report(rules::ConflictingBounds, 100,
           formatv("the required size of {0} threads lies outside the flat size of {1}", Required,
                   K.MaxBlockSize));
  if (K.Vgprs > Cpu.vgprBudget(Block))
    Report(rules::RegistersOverBudget, 100,
           formatv("it uses {0} vector registers, but blocks of {1} threads can have {2}, so such "
                   "a launch aborts{3}",
                   K.Vgprs, Block, Cpu.vgprBudget(Block),
                   K.HasDynamicStack ? "; a call through a pointer gets the count of the module's "
                                       "hungriest function"
                                     : ""));
  if (K.LdsBytes > Cpu.MaxGroupLds)
    Report(rules::LdsOverLimit, 100,
           formatv("it uses {0} bytes of LDS, but {1} gives a work-group {2}", K.LdsBytes,
                   K.Processor, Cpu.MaxGroupLds));
  if (K.VgprSpills != 0 && Block == MaxFlatSize && K.RequiredShape.empty())
    Report(rules::DefaultBoundSpills, 80,
           formatv("it spills {0} vector registers, because the default bound of {1} threads "
                   "allows it {2}; blocks of 256 threads could have {3}",
                   K.VgprSpills, MaxFlatSize, Cpu.vgprBudget(Block), Cpu.vgprBudget(256)));
  if (is_contained(K.Services, HostcallService))
    Report(rules::Hostcall, 90,
           "it needs the hostcall buffer, so it will not launch without PCIe atomics; `gridfold "
           "explain` on its IR shows why");
  return Found;
}

std::vector<Note> explainFigures(const KernelFigures &K) {
  std::vector<Note> Notes = checkFigures(K);
  erase_if(Notes, [](const Note &N) {
    return N.Name == rules::Hostcall.Name || N.Name == rules::ConflictingBounds.Name;
  });
  return Notes;
}

} // namespace gridfold
