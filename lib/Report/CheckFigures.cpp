#include "gridfold/Report/Report.h"

#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Diagnose/Diagnose.h"
#include "gridfold/Diagnose/Rules.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Launch/LaunchBounds.h"

#include "llvm/Support/FormatVariadic.h"

#include <set>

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
  if (Cpu.IsKnown && K.ScratchBytes > Cpu.MaxScratch)
    Report(rules::FrameTooLarge, 100,
           formatv("its stack frame has {0} bytes, but {1} gives a thread at most {2}, so it "
                   "cannot be compiled",
                   K.ScratchBytes, K.Processor, Cpu.MaxScratch));
  if (K.HasDynamicStack)
    Report(rules::DynamicStack, 75,
           "its stack has no fixed size; " + rules::DefaultStack +
               "; `gridfold check` on its IR names the call");
  // A kernel that spills has used all that it was allowed. Past 256 there are only AGPRs.
  const bool IsCapped = 8 * K.Vgprs <= 7 * uint64_t{std::min(Cpu.vgprBudget(Block), 256U)};
  if (K.VgprSpills != 0 && (Block != MaxFlatSize || !K.RequiredShape.empty() || IsCapped))
    Report(
        rules::BoundSpills, 80,
        formatv(
            "it spills {0} vector registers; its bound of {1} threads allows it {2}{3}",
            K.VgprSpills, Block, Cpu.vgprBudget(Block),
            IsCapped
                ? formatv(", but it is held to {0}, as by the second argument of __launch_bounds__",
                          K.Vgprs)
                      .str()
                : ""));
  else if (K.VgprSpills != 0)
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
    return N.Name == rules::Hostcall.Name || N.Name == rules::ConflictingBounds.Name ||
           N.Name == rules::DynamicStack.Name;
  });
  return Notes;
}

void Report::addFigureNotes(bool HasReadIR) {
  std::set<StringRef> BuiltByUs;
  std::set<std::tuple<StringRef, StringRef, StringRef>> Relieved;
  for (const ReportRow &Row : Rows) {
    if (Title == "cc" || isVariantName(Row.Name))
      BuiltByUs.insert(Row.Input);
    if (isVariantName(Row.Name) && Row.After && Row.After->VgprSpills == 0)
      Relieved.emplace(Row.Input, Row.Processor, sourceName(Row.Name));
  }
  for (ReportRow &Row : Rows) {
    if (!Row.After)
      continue;
    const KernelFigures &K = *Row.After;
    erase_if(Row.Notes, [&](const Note &N) {
      return N.Name == rules::DynamicStack.Name ? !K.HasDynamicStack
             : N.Name == MovedToLds             ? K.LdsBytes == 0
                                                : N.Topic == ScratchTopic && K.ScratchBytes == 0;
    });
    const bool HasVariables = any_of(
        Row.Notes, [](const Note &N) { return N.Topic == ScratchTopic && N.Name != MovedToLds; });
    if (HasReadIR && K.ScratchBytes != 0 && (K.VgprSpills != 0 || !HasVariables))
      Row.Notes.push_back(
          {ScratchTopic.str(),
           "registers-in-scratch",
           Severity::Note,
           formatv("{0} {1} bytes of scratch hold {2}", HasVariables ? "the rest of its" : "its",
                   K.ScratchBytes,
                   K.VgprSpills != 0 ? "spilled registers"
                                     : "no variable, but what the back end saves, as around calls"),
           "",
           {},
           55});
    append_range(Row.Notes, HasReadIR ? explainFigures(K) : checkFigures(K));
    for (Note &N : Row.Notes)
      if (N.Name == rules::DefaultBoundSpills.Name && BuiltByUs.contains(Row.Input))
        N.Remedy = Relieved.contains({Row.Input, Row.Processor, sourceName(Row.Name)})
                       ? "launches that take its variant spill nothing; for the others, state the "
                         "real block size with __launch_bounds__"
                       : "state the real block size with __launch_bounds__";
  }
}

} // namespace gridfold
