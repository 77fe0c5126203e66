#include "gridfold/Emulator/MachineProgram.h"

#include "Launcher.h"
#include "gridfold/Support/Error.h"

using namespace llvm;

namespace gridfold {

struct MachineProgram::Loaded {
  std::unique_ptr<waves::Image> Image;
  StringMap<waves::Kernel> Kernels;
};

MachineProgram::MachineProgram() : Code(std::make_unique<Loaded>()) {}
MachineProgram::~MachineProgram() = default;

Expected<std::unique_ptr<MachineProgram>> MachineProgram::load(MemoryBufferRef Object,
                                                               const MachineProgram *TwinOf) {
  std::vector<KernelFigures> Figures;
  StringMap<std::vector<KernelArgument>> Arguments;
  if (Error E = readOwnCodeObject(Object, /*CountsInstructions=*/false).moveInto(Figures))
    return E;
  if (Error E = readArguments(Object).moveInto(Arguments))
    return E;
  if (Figures.empty())
    return makeError("the code object has no kernel");
  const StringRef Cpu = StringRef(Figures.front().Processor).split(':').first;
  const std::optional<waves::Isa> Set = waves::Isa::of(Cpu, Figures.front().WaveSize);
  if (!Set)
    return makeError("unsupported: the machine code of " + Cpu);
  if (!all_equal(map_range(Figures, std::mem_fn(&KernelFigures::WaveSize))))
    return makeError("unsupported: a code object with waves of both sizes");
  std::unique_ptr<MachineProgram> P(new MachineProgram);
  if (Error E = waves::Image::load(Object, Cpu, *Set, TwinOf ? TwinOf->Code->Image.get() : nullptr)
                    .moveInto(P->Code->Image))
    return E;
  for (const KernelFigures &K : Figures) {
    const std::string Name = P->Code->Image->programName(K.Name);
    (P->Code->Kernels[Name] = {K, Arguments[K.Name]}).Figures.Name = Name;
  }
  return P;
}

void MachineProgram::exportVariables(GlobalAddresses &Globals) const {
  for (const waves::Image::Symbol &Each : Code->Image->symbols()) {
    if (Each.Is != waves::Image::Symbol::Variable)
      continue;
    void *Own = bit_cast<void *>(Each.Address);
    if (const void *Earlier = std::exchange(Globals[Each.Name], Own))
      std::memcpy(Own, Earlier, Each.Size);
  }
}

RunResult MachineProgram::run(StringRef Kernel, const Dispatch &Launch) {
  const auto Found = Code->Kernels.find(Kernel);
  if (Found == Code->Kernels.end())
    return {RunResult::Crashed, ("the device code has no kernel '" + Kernel + "'").str()};
  return waves::launch(*Code->Image, Found->second, Launch);
}

} // namespace gridfold
