// The executor and the folds share AbiLayout, so a wrong row would cancel out between them.

#include "gridfold/AMDGPU/AbiLayout.h"

#include "gridfold/Variants/Measure.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SourceMgr.h"

#include <gtest/gtest.h>

using namespace llvm;
using namespace gridfold;

namespace {

/// The offset and size of each hidden argument, as the back end writes them in its metadata.
StringMap<std::pair<int, int>> backEndLayout(int Version) {
  LLVMContext Context;
  SMDiagnostic Problem;
  const auto M = parseAssemblyString(formatv(R"(target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k() "target-cpu"="gfx90a" {{ ret void }
!llvm.module.flags = !{{!0}
!0 = !{{i32 1, !"amdhsa_code_object_version", i32 {0}})",
                                             Version)
                                         .str(),
                                     Problem, Context);
  const auto Machine = createTargetMachine(*M, CodeGenOptLevel::Default);
  M->setDataLayout(Machine->createDataLayout());
  SmallString<0> Assembly;
  raw_svector_ostream OS(Assembly);
  {
    legacy::PassManager Passes;
    Machine->addPassesToEmitFile(Passes, OS, nullptr, CodeGenFileType::AssemblyFile);
    Passes.run(*M);
  }
  StringMap<std::pair<int, int>> Layout;
  const Regex Argument("offset: +([0-9]+)[^0-9]+([0-9]+)[^:]+: +hidden_([a-z_0-9]+)");
  SmallVector<StringRef> Parts;
  for (StringRef Rest = Assembly; Argument.match(Rest, &Parts);
       Rest = Rest.substr(Parts[0].end() - Rest.begin()))
    Layout[Parts[3]] = {std::stoi(Parts[1].str()), std::stoi(Parts[2].str())};
  return Layout;
}

TEST(AbiLayout, FieldsAreWhereTheBackEndSays) {
  for (int Version : {500, 600}) {
    const auto Expected = backEndLayout(Version);
    for (const AbiField &Field : AbiLayout(AbiVersion::V5).fields()) {
      if (Field.Block != AbiBlock::Hidden)
        continue;
      const std::array<std::string, 5> Names{"group_size_", "", "block_count_", "remainder_",
                                             "grid_dims"};
      const std::string Name =
          Names[static_cast<size_t>(Field.What)] +
          (Field.What == Quantity::GridDims ? "" : std::string(1, "xyz"[Field.Dim]));
      EXPECT_EQ(Expected.lookup(Name), (std::pair<int, int>(Field.Offset, Field.Size))) << Name;
    }
  }
}

TEST(AbiLayout, ServiceSlotsAreWhereTheBackEndSays) {
  for (int Version : {400, 500, 600}) {
    const auto Expected = backEndLayout(Version);
    const AbiLayout Layout(Version == 400 ? AbiVersion::V4 : AbiVersion::V5);
    for (auto [Name, Service] : {std::pair{"hostcall_buffer", Input::HostcallPtr},
                                 {"heap_v1", Input::HeapPtr},
                                 {"multigrid_sync_arg", Input::MultigridSyncArg},
                                 {"queue_ptr", Input::QueuePtr},
                                 {"default_queue", Input::DefaultQueue},
                                 {"completion_action", Input::CompletionAction}}) {
      const auto [Offset, Size] = Expected.lookup(Name);
      for (int Byte = 0; Byte < 256; ++Byte)
        ASSERT_EQ(Layout.inputsOfHiddenBytes(Byte, Byte + 1).contains(Service),
                  Offset <= Byte && Byte < Offset + Size)
            << Name << " in version " << Version;
    }
  }
}

} // namespace
