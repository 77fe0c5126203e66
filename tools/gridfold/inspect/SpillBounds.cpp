/// \file
/// Compiles a kernel that spills under ever looser bounds, until it stops.
#include "Inputs.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Diagnose/Rules.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {
namespace {

/// The two arguments of __launch_bounds__, of which the second is 0 if it is not given.
struct Attempt {
  Note *Finding;
  Processor Cpu;
  uint32_t Threads;
  uint32_t Waves;

  /// Moves to the next bound that gives more registers, if there is one.
  bool loosen() {
    const uint32_t PerWave = Cpu.EusPerCu * Cpu.WaveSize;
    const uint32_t Now = std::max(Cpu.minWavesPerEu(Threads), Waves);
    uint32_t Fewer = Now;
    while (Fewer != 0 && Cpu.vgprBudget(Fewer * PerWave) == Cpu.vgprBudget(Now * PerWave))
      --Fewer;
    Threads = std::min(Threads, Fewer * PerWave);
    Waves = std::min(Waves, Fewer);
    return Fewer != 0;
  }
};

void apply(Module &M, const StringMap<Attempt> &Open) {
  for (Function &F : make_early_inc_range(M)) {
    const auto Own = Open.find(F.getName());
    if (isKernel(F) && Own == Open.end() && F.use_empty()) {
      F.eraseFromParent();
      continue;
    }
    // Those of a callee were inferred from the kernel's.
    F.removeFnAttr(attr::FlatSize);
    F.removeFnAttr(attr::Waves);
    F.setMetadata(attr::RequiredSize, nullptr);
    if (Own == Open.end())
      continue;
    F.addFnAttr(attr::FlatSize, "1," + utostr(Own->second.Threads));
    if (Own->second.Waves != 0)
      F.addFnAttr(attr::Waves, utostr(Own->second.Waves));
  }
}

} // namespace

void findBoundsWithoutSpills(Module &M, Report &Findings) {
  const DeviceModule Device(M);
  StringMap<Attempt> Open;
  for (ReportRow &Row : Findings.Rows) {
    for (Note &N : Row.Notes) {
      const Function *F = M.getFunction(Row.Name);
      if (!F || F->hasOptNone() ||
          (N.Name != rules::BoundSpills.Name && N.Name != rules::DefaultBoundSpills.Name))
        continue;
      Attempt &A =
          Open[Row.Name] = {&N, Device.processor(*F), declaredBounds(*F, Device).Flat.Max, 0};
      const uint32_t Asked = statedWaves(*F, Device).value_or(Interval()).Min;
      if (Asked > A.Cpu.minWavesPerEu(A.Threads) && Asked <= A.Cpu.MaxWavesPerEu)
        N.Text += formatv("; it asks for {0} waves on each execution unit", A.Waves = Asked);
    }
  }
  while (true) {
    // In older LLVMs, a structured binding would copy the value.
    for (auto &Entry : make_early_inc_range(Open)) {
      if (Entry.second.loosen())
        continue;
      Entry.second.Finding->Text += "; it spills under every bound";
      Open.erase(Entry.first());
    }
    const auto Figures = Open.empty()
                             ? std::nullopt
                             : expectedToOptional(compileForFigures(M, [&] { apply(M, Open); }));
    if (!Figures)
      return;
    for (const KernelFigures &K : *Figures) {
      const auto Own = Open.find(K.Name);
      if (Own == Open.end() || K.VgprSpills != 0)
        continue;
      const Attempt &A = Own->second;
      A.Finding->Text += formatv("; with __launch_bounds__({0}{1}) it spills none", A.Threads,
                                 A.Waves == 0 ? "" : ", " + utostr(A.Waves));
      Open.erase(Own);
    }
  }
}

} // namespace gridfold
