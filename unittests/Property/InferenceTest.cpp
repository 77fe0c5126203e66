#include "Property/RandomCallGraph.h"
#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/AMDGPU/ModuleFile.h"
#include "gridfold/AMDGPU/NeedAttributes.h"
#include "gridfold/Analysis/BoundsAnalysis.h"
#include "gridfold/Analysis/NeedsAnalysis.h"
#include "gridfold/Compat/BackEnd.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Compat/Passes.h"
#include "gridfold/Passes/Pipeline.h"
#include "gridfold/Passes/Stages.h"
#include "gridfold/Variants/Measure.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <gtest/gtest.h>

using namespace llvm;
using namespace gridfold;

namespace {

class Inference : public testing::Test {
protected:
  std::unique_ptr<Module> parse(const RandomCallGraph &Graph) {
    SMDiagnostic Problem;
    const std::string Layout = compat::dataLayoutOf(Triple(HsaTriple));
    auto M = parseAssemblyString("target datalayout = \"" + Layout + "\"\n" + Graph.text(), Problem,
                                 Context);
    if (!M)
      report_fatal_error(Problem.getMessage() + ": " + Problem.getLineContents());
    return M;
  }

  /// Expects our attributes to say at least what LLVM's say. Returns how often they say more.
  unsigned expectNoLessPrecise(Module &Ours) {
    // LLVM assumes less than we do of the calls that a sanitizer will add.
    for (Function &F : Ours)
      F.removeFnAttr(Attribute::SanitizeAddress);
    // LLVM 19 overlooks that a debug trap needs what any other trap does.
    if (Function *Trap = Ours.getFunction("llvm.debugtrap");
        Trap && !compat::backEndReads("amdgpu-agpr-alloc"))
      Trap->replaceAllUsesWith(compat::declareIntrinsic(Ours, Intrinsic::trap));
    const std::unique_ptr<Module> Theirs = CloneModule(Ours);
    PassBuilder Builder = compat::passBuilder(Ours.getContext(), Machine.get(), {});
    ModulePassManager Passes;
    cantFail(Builder.parsePassPipeline(Passes, "amdgpu-attributor"));
    runPasses(Builder, std::move(Passes), *Theirs);
    annotateModule(Ours, LinkScope::Open);

    unsigned Wins = 0;
    for (const Function &Their : *Theirs) {
      const Function *Our = Ours.getFunction(Their.getName());
      if (Their.isDeclaration() || !Our)
        continue;
      SCOPED_TRACE(Their.getName().str());
      Wins += expectNoMoreNeeds(*Our, Their);
      // A function that no launch reaches has no bounds to compare.
      if (Their.hasLocalLinkage() && Our->hasFnAttribute(attr::Uniform))
        expectNoLooserBounds(*Our, Their);
    }
    return Wins;
  }

  LLVMContext Context;

private:
  static bool expectNoMoreNeeds(const Function &Our, const Function &Their) {
    const NeedPromises A = readNeedPromises(Our.getAttributes().getFnAttrs());
    const NeedPromises B = readNeedPromises(Their.getAttributes().getFnAttrs());
    for (Input I : allInputs())
      EXPECT_TRUE(A.Unused.contains(I) || !B.Unused.contains(I)) << inputName(I).str();
    // LLVM 19 and 20 speak of AGPRs even where the back end has no use for that.
    if (DeviceModule(*Our.getParent()).processor(Our).SharesAgprFile && mayPromiseAgprs(Our))
      EXPECT_TRUE(!B.Agprs || A.Agprs == B.Agprs);
    return A.Unused != B.Unused;
  }

  static void expectNoLooserBounds(const Function &Our, const Function &Their) {
    const LaunchBounds A = declaredBounds(Our, DeviceModule(*Our.getParent()));
    const LaunchBounds B = declaredBounds(Their, DeviceModule(*Their.getParent()));
    EXPECT_TRUE(B.Flat.contains(A.Flat));
    for (unsigned D = 0; D < NumDims; ++D)
      EXPECT_TRUE(B.Groups[D].contains(A.Groups[D]));
    EXPECT_TRUE(!B.Waves.Present || compat::infersWaves() || A.Waves == B.Waves);
    EXPECT_TRUE(A.Clusters.join(B.Clusters) == B.Clusters);
    if (compat::isUniform(Their))
      EXPECT_TRUE(compat::isUniform(Our));
  }

  std::unique_ptr<TargetMachine> Machine{compat::createMachine(amdgcnTarget(), Triple(HsaTriple))};
};

TEST_F(Inference, IsNeverLessPreciseThanLLVMOnRandomModules) {
  unsigned Wins = 0;
  for (unsigned Seed = 0; Seed < 1500; ++Seed) {
    const RandomCallGraph Graph(Seed);
    Wins += expectNoLessPrecise(*parse(Graph));
    ASSERT_FALSE(HasFailure()) << "seed " << Seed << "\n" << Graph.text();
  }
  EXPECT_GT(Wins, 100U);
}

TEST_F(Inference, IsNeverLessPreciseThanLLVMOnTheDeviceLibraries) {
  const char *Directory = std::getenv("GRIDFOLD_DEVICE_LIBS");
  ASSERT_NE(Directory, nullptr) << "set GRIDFOLD_DEVICE_LIBS, as scripts/test does";
  for (const auto &[Name, Cpu] : {std::pair{"ockl", "gfx803"},
                                  {"ockl", "gfx90a"},
                                  {"ocml", "gfx90a"},
                                  {"hip", "gfx1030"},
                                  {"opencl", "gfx90a"},
                                  {"asanrtl", "gfx90a"}}) {
    SCOPED_TRACE(Name);
    auto M = cantFail(readDeviceModule(std::string(Directory) + "/" + Name + ".bc", Cpu, Context));
    // As after linking: with bodies that count, and with nothing inferred yet.
    for (Function &F : *M) {
      retractUnused(F, InputSet::all());
      if (F.hasLinkOnceODRLinkage())
        F.setLinkage(GlobalValue::ExternalLinkage);
    }
    expectNoLessPrecise(*M);
  }
}

TEST_F(Inference, CoversEverythingThatCanReallyBeCalled) {
  for (unsigned Seed = 0; Seed < 1000; ++Seed) {
    const RandomCallGraph Graph(Seed);
    const auto M = parse(Graph);
    annotateModule(*M, LinkScope::Open);
    for (const auto &[Index, Root] : enumerate(Graph.Functions)) {
      SmallSetVector<unsigned, 16> Reached;
      Reached.insert(Index);
      for (size_t Next = 0; Next < Reached.size(); ++Next) {
        const RandomFunction &F = Graph.Functions[Reached[Next]];
        compat::insertAll(Reached, F.Callees);
        ASSERT_FALSE(F.ReadsY &&
                     M->getFunction(Root.Name)->hasFnAttribute("amdgpu-no-workitem-id-y"))
            << Seed;
        if (Root.IsKernel)
          ASSERT_GE(declaredBounds(*M->getFunction(F.Name), DeviceModule(*M)).Flat.Max,
                    Root.MaxFlat)
              << Seed;
      }
    }
  }
}

TEST_F(Inference, DoesNotDependOnTheOrderOfFunctionsAndIsIdempotent) {
  for (unsigned Seed = 0; Seed < 500; ++Seed) {
    RandomCallGraph Graph(Seed);
    const auto First = parse(Graph);
    Random(Seed).shuffle(Graph.Functions);
    const auto Second = parse(Graph);
    annotateModule(*First, LinkScope::Open);
    annotateModule(*Second, LinkScope::Open);
    for (const Function &F : *First)
      ASSERT_EQ(F.getAttributes(), Second->getFunction(F.getName())->getAttributes()) << Seed;
    ASSERT_FALSE(annotateModule(*First, LinkScope::Open)) << Seed;
  }
}

TEST_F(Inference, HasAReasonForEveryFact) {
  for (unsigned Seed = 0; Seed < 200; ++Seed) {
    const auto M = parse(RandomCallGraph(Seed));
    const DeviceModule Device(*M);
    const gridfold::CallGraph Calls(Device);
    const NeedsAnalysis Needed(Calls);
    const BoundsAnalysis Bounds(Calls);
    for (NodeId N : Calls.functionNodes()) {
      const Function &F = *Calls.function(N);
      for (Input I : allInputs()) {
        const std::optional<Reason> R = Needed.whyNeeded(F, I);
        ASSERT_EQ(R.has_value(), Needed.needs(F).inputs().contains(I)) << Seed;
        ASSERT_TRUE(!R || R->Why != Cause::Declared) << Seed;
        ASSERT_TRUE(!R || (R->Calls.empty() ? R->Origin : R->Calls.front()->getFunction()) == &F);
      }
      for (const BoundsPart &Part : boundsParts()) {
        const std::optional<Reason> R = Bounds.why(F, Part);
        ASSERT_EQ(R.has_value(), Bounds.rawBounds(F).Reached) << Seed;
        if (R && R->Why == Cause::Declared)
          ASSERT_EQ(Part.Show(declaredBounds(*R->Origin, Device)), Part.Show(Bounds.rawBounds(F)));
      }
    }
  }
}

} // namespace
