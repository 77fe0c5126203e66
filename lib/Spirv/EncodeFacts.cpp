#include "gridfold/Spirv/Spirv.h"

#include "Decoration.h"
#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace gridfold {

namespace {

/// Per dimension, except on AMD's triple, where N,1,1 is a flat bound.
constexpr StringLiteral MaxSizeMetadata = "max_work_group_size";
constexpr StringLiteral AnnotationsName = "llvm.global.annotations";

uint32_t flatMaximumIn(const Function &Kernel) {
  const MDNode *Node = Kernel.getMetadata(MaxSizeMetadata);
  if (!Node || Node->getNumOperands() != NumDims)
    return MaxU32;
  Dim3<uint32_t> Size{};
  for (unsigned D = 0; D < NumDims; ++D) {
    const auto *Number = mdconst::dyn_extract_or_null<ConstantInt>(Node->getOperand(D));
    Size[D] = Number ? Number->getLimitedValue(MaxU32) : MaxU32;
  }
  return volume(Size) == Size[0] ? Size[0] : MaxU32;
}

/// SPIR-V's back end drops the flag, and HIP has it everywhere unless it is turned off.
bool contractsEverywhere(const Module &M) {
  bool Any = false;
  for (const Function &F : M) {
    for (const Instruction &I : instructions(F)) {
      if (!is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul}, I.getOpcode()))
        continue;
      if (!I.hasAllowContract())
        return false;
      Any = true;
    }
  }
  return Any;
}

/// The back end makes a UserSemantic decoration of each entry in this table.
class Annotations {
public:
  explicit Annotations(Module &M) : M(M) {
    GlobalVariable *Table = M.getGlobalVariable(AnnotationsName);
    if (!Table || !Table->hasInitializer())
      return;
    for (Value *Entry : Table->getInitializer()->operand_values()) {
      StringRef Text;
      auto *Fields = dyn_cast<ConstantStruct>(Entry);
      if (!Fields || Fields->getNumOperands() < 2)
        continue;
      if (getConstantStringInfo(Fields->getOperand(1), Text) && Text.starts_with(DecorationPrefix))
        Annotated.insert(Fields->getOperand(0)->stripPointerCasts());
      Entries.push_back(Fields);
      EntryType = Fields->getType();
    }
  }

  bool has(const Function &F) const { return Annotated.contains(&F); }

  void add(Function &F, StringRef Text) {
    IRBuilder<> B(M.getContext());
    PointerType *Global = B.getPtrTy(M.getDataLayout().getDefaultGlobalsAddressSpace());
    if (!EntryType)
      EntryType = StructType::get(Global, Global, Global, B.getInt32Ty(), Global);
    GlobalVariable *String = B.CreateGlobalString(Text, ".gridfold", Global->getAddressSpace(), &M);
    String->setSection("llvm.metadata");
    SmallVector<Constant *> Fields;
    for (Type *T : EntryType->elements())
      Fields.push_back(Constant::getNullValue(T));
    for (auto [Field, Pointer] : zip(Fields, std::array<Constant *, 3>{&F, String, String}))
      Field = ConstantExpr::getPointerBitCastOrAddrSpaceCast(Pointer, Field->getType());
    Entries.push_back(ConstantStruct::get(EntryType, Fields));
  }

  void write() {
    if (Entries.empty())
      return;
    if (GlobalVariable *Old = M.getGlobalVariable(AnnotationsName))
      Old->eraseFromParent();
    Constant *Table = ConstantArray::get(ArrayType::get(EntryType, Entries.size()), Entries);
    (new GlobalVariable(M, Table->getType(), /*isConstant=*/false, GlobalValue::AppendingLinkage,
                        Table, AnnotationsName))
        ->setSection("llvm.metadata");
  }

private:
  Module &M;
  StructType *EntryType = nullptr;
  SmallVector<Constant *> Entries;
  SmallPtrSet<const Value *, 8> Annotated;
};

/// Makes the attribute as tight as the metadata that clang writes for AMD's triple.
void mergeFlatMaximum(Function &Kernel) {
  const uint32_t Max = flatMaximumIn(Kernel);
  const auto Flat =
      Kernel.hasFnAttribute(attr::FlatSize)
          ? parseNumbers(Kernel.getFnAttribute(attr::FlatSize).getValueAsString(), 2, 2)
          : SmallVector<uint32_t, NumDims>{1, MaxFlatSize};
  if (Flat && Max < Flat->back())
    Kernel.addFnAttr(attr::FlatSize, (Twine(Flat->front()) + "," + Twine(Max)).str());
}

bool isForAmd(const Module &M) { return compat::tripleOf(M).getVendor() == Triple::AMD; }

} // namespace

void copyFacts(const Module &From, Module &To) {
  for (Function *Kernel : kernelsOf(To)) {
    const Function *Source = From.getFunction(Kernel->getName());
    if (!Source)
      continue;
    for (StringRef Name :
         {attr::FlatSize, attr::Waves, attr::MaxGroups, attr::Clusters, attr::Uniform})
      if (Source->hasFnAttribute(Name))
        Kernel->addFnAttr(Source->getFnAttribute(Name));
    mergeFlatMaximum(*Kernel);
  }
}

Error encodeFacts(Module &M) {
  const DeviceModule Device(M);
  const bool Contracts = contractsEverywhere(M);
  Annotations Table(M);
  for (Function *Kernel : kernelsOf(M)) {
    if (Table.has(*Kernel))
      continue;
    if (isForAmd(M))
      mergeFlatMaximum(*Kernel);
    if (Error E = checkStatedBounds(*Kernel, Device))
      return E;
    const LaunchBounds Bounds = declaredBounds(*Kernel, Device);
    if (isExact(Bounds.Shape))
      setSizes(*Kernel, attr::RequiredSize, minima(Bounds.Shape));
    CarriedFacts Facts = CarriedFacts::of(*Kernel);
    Facts.Contracts = Contracts;
    if (isForAmd(M) && Facts.Flat.Max != MaxU32 &&
        (flatMaximumIn(*Kernel) != MaxU32 || !Kernel->getMetadata(MaxSizeMetadata)))
      setSizes(*Kernel, MaxSizeMetadata, {std::exchange(Facts.Flat.Max, MaxU32), 1, 1});
    Table.add(*Kernel, Facts.print());
  }
  Table.write();
  return Error::success();
}

} // namespace gridfold
