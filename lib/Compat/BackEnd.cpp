#include "gridfold/Compat/BackEnd.h"

#include "Either.h"

#include "gridfold/Compat/LLVM.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;

namespace gridfold::compat {

/// As the IR spells them: what LLVM's own inference gives a function that needs nothing.
constexpr StringLiteral Inferred = GRIDFOLD_INFERRED_ATTRIBUTES;
constexpr StringLiteral UniformAttr = "uniform-work-group-size";

bool backEndReads(StringRef Attribute) {
  return Inferred.contains(("\"" + Attribute + "\"").str());
}

bool infersWaves() { return Inferred.contains("amdgpu-waves-per-eu"); }

bool writesSpirv() { return GRIDFOLD_WRITES_SPIRV != 0; }

bool linkerWrapperOptimizes() { return GRIDFOLD_WRAPPER_DELEGATES == 0; }

static bool uniformHasValue() { return Inferred.contains(R"("uniform-work-group-size"=)"); }

bool isUniform(const Function &F) {
  const Attribute A = F.getFnAttribute(UniformAttr);
  return A.isValid() &&
         (A.getValueAsString() == "true" || (A.getValueAsString().empty() && !uniformHasValue()));
}

void setUniform(Function &F, bool IsUniform) {
  if (uniformHasValue())
    F.addFnAttr(UniformAttr, IsUniform ? "true" : "false");
  else if (IsUniform)
    F.addFnAttr(UniformAttr);
  else
    F.removeFnAttr(UniformAttr);
}

std::string cpuOfTriple(StringRef Triple) {
  StringRef Version = Triple.split('-').first;
  if (!Version.consume_front("amdgpu") || Version.empty())
    return "";
  const auto [Major, Minor] = Version.split('.');
  if (Minor.size() > 1)
    return ("gfx" + Major + Minor).str();
  if (Major.size() == 1 && Major < "9")
    return ("gfx" + Major + (Major == "8" ? "01" : "00")).str();
  return ("gfx" + Major + (Minor.empty() ? "" : "-") + Minor + "-generic").str();
}

StringSet<> featuresOf(StringRef Cpu, ArrayRef<StringRef> Changes) {
  auto Create = [&](StringRef Features) {
    return std::unique_ptr<MCSubtargetInfo>(GRIDFOLD_EITHER(
        Triple("amdgcn-amd-amdhsa"), amdgcnTarget().createMCSubtargetInfo(It, Cpu, Features),
        amdgcnTarget().createMCSubtargetInfo(It.str(), Cpu, Features)));
  };
  auto NameOf = [](const SubtargetFeatureKV &Feature) {
    return StringRef(GRIDFOLD_EITHER(Feature, It.key(), It.Key));
  };
  const ArrayRef<SubtargetFeatureKV> All = Create("")->getAllProcessorFeatures();
  SmallVector<StringRef> Known(make_filter_range(Changes, [&](StringRef Change) {
    return is_contained(map_range(All, NameOf), Change.substr(1));
  }));
  const FeatureBitset Bits = Create(join(Known, ","))->getFeatureBits();
  StringSet<> Names;
  for (const SubtargetFeatureKV &Feature : All)
    if (Bits[Feature.Value])
      Names.insert(NameOf(Feature));
  return Names;
}

} // namespace gridfold::compat
