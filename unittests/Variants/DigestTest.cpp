#include "gridfold/Variants/Digest.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"

#include <gtest/gtest.h>

using namespace llvm;

namespace {

constexpr StringLiteral Sample = R"(
declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @outside()
define internal void @inside() { ret void }
@table = constant [1 x ptr] [ptr @inside]
@number = constant i32 1
@other = constant i32 2
@variable = global i32 1
define internal i32 @one() { ret i32 1 }
define internal i32 @two() { ret i32 2 }
define amdgpu_kernel void @k(ptr %p) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x() #1
  %old = load i32, ptr %p, !range !0
  %new = add nsw i32 %old, %id
  store i32 %new, ptr %p, align 4
  ret void
}
attributes #0 = { "amdgpu-flat-work-group-size"="1,64" }
attributes #1 = { nounwind }
!0 = !{i32 0, i32 9}
)";

std::string digestWith(StringRef Old, StringRef New) {
  std::string Text = Sample.str();
  Text.replace(Text.find(Old), Old.size(), New);
  LLVMContext Context;
  SMDiagnostic Problem;
  const std::unique_ptr<Module> M = parseAssemblyString(Text, Problem, Context);
  ModuleSlotTracker Slots(M.get());
  return gridfold::digestOf(*M->getFunction("k"), Slots);
}

TEST(Digest, IgnoresOtherFunctions) {
  EXPECT_NE(digestWith("", ""), "");
  EXPECT_EQ(digestWith("", "define void @first() cold !note !{} { ret void }"), digestWith("", ""));
}

TEST(Digest, ShowsWhatTheBackEndSees) {
  for (auto [Old, New] :
       std::initializer_list<std::pair<StringRef, StringRef>>{{"1,64", "1,65"},
                                                              {"i32 9", "i32 8"},
                                                              {" nsw", ""},
                                                              {"align 4", "align 8"},
                                                              {"nounwind", "cold"},
                                                              {"ptr %p)", "ptr noalias %p)"}})
    EXPECT_NE(digestWith(Old, New), digestWith("", "")) << Old.str();
}

TEST(Digest, ShowsCalleesAndTables) {
  const StringRef Id = "call i32 @llvm.amdgcn.workitem.id.x() #1";
  for (auto [One, Other] : std::initializer_list<std::pair<StringRef, StringRef>>{
           {"call i32 @one()", "call i32 @two()"},
           {"load i32, ptr @number", "load i32, ptr @other"}}) {
    EXPECT_NE(digestWith(Id, One), "");
    EXPECT_NE(digestWith(Id, One), digestWith(Id, Other));
  }
}

TEST(Digest, IsEmptyWhereTheFileShows) {
  EXPECT_EQ(digestWith("@llvm.amdgcn.workitem.id.x() #1", "@outside()"), "");
  EXPECT_EQ(digestWith("load i32, ptr %p", "load i32, ptr @variable"), "");
  for (const char *Address : {"@inside", "@table", "@number"})
    EXPECT_EQ(digestWith("store i32 %new", std::string("store ptr ") + Address), "") << Address;
}

} // namespace
