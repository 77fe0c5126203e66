#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/AMDGPU/NeedAttributes.h"
#include "gridfold/Compat/BackEnd.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"

using namespace llvm;

namespace gridfold {
namespace {

using Numbers = SmallVector<uint32_t, NumDims>;

constexpr Dim3<uint32_t> NoClusters{0, 0, 0};
constexpr Dim3<uint32_t> VariableClusters{MaxFlatSize, MaxFlatSize, MaxFlatSize};

class BoundsReader {
public:
  BoundsReader(const Function &F, const DeviceModule &M,
               SmallVectorImpl<RejectedStatement> *Rejected)
      : F(F), M(M), Rejected(Rejected) {}

  LaunchBounds stated() {
    readFlatSize();
    readShape();
    readGroups();
    readWaves();
    readClusters();
    return Bounds;
  }

  LaunchBounds read() {
    LaunchBounds Result = stated().tightened().value_or(LaunchBounds{});
    if (isEntry(F)) {
      Result.Uniform = compat::isUniform(F);
      const std::optional<Numbers> Bytes = numbers(attr::HiddenBytes, 1, 1);
      Result.MayAddHiddenReads =
          isKernel(F) && (Bytes ? Bytes->front() >= AbiLayout::endOfHiddenSizes()
                                : !F.hasFnAttribute(attr::HiddenBytes));
    }
    return Result;
  }

  std::optional<Interval> waves() {
    const std::optional<Numbers> N = numbers(attr::Waves, 1, 2);
    if (!N)
      return std::nullopt;
    return Interval{N->front(), N->size() == 2 ? N->back() : M.processor(F).MaxWavesPerEu};
  }

private:
  std::nullopt_t reject(StringRef Name, RejectedStatement::Kind Why) {
    if (Rejected)
      Rejected->push_back({Name, Why});
    return std::nullopt;
  }

  std::optional<Numbers> numbers(StringRef Name, size_t AtLeast, size_t AtMost) {
    const Attribute A = F.getFnAttribute(Name);
    if (!A.isValid())
      return std::nullopt;
    std::optional<Numbers> Result = parseNumbers(A.getValueAsString(), AtLeast, AtMost);
    return Result ? Result : reject(Name, RejectedStatement::Malformed);
  }

  std::optional<Dim3<uint32_t>> triple(StringRef Name) {
    if (std::optional<Numbers> N = numbers(Name, NumDims, NumDims))
      return Dim3<uint32_t>{(*N)[0], (*N)[1], (*N)[2]};
    return std::nullopt;
  }

  std::optional<Dim3<uint32_t>> requiredSize() {
    const MDNode *Node = F.hasMetadata() ? F.getMetadata(attr::RequiredSize) : nullptr;
    if (!Node)
      return std::nullopt;
    if (Node->getNumOperands() != NumDims)
      return reject(attr::RequiredSize, RejectedStatement::Malformed);
    Dim3<uint32_t> Size{};
    for (unsigned D = 0; D < NumDims; ++D) {
      const auto *Number = mdconst::dyn_extract_or_null<ConstantInt>(Node->getOperand(D));
      if (!Number || !Number->getType()->isIntegerTy() || Number->isZero() ||
          Number->isNegative() || !Number->getValue().isIntN(32))
        return reject(attr::RequiredSize, RejectedStatement::Malformed);
      Size[D] = Number->getZExtValue();
    }
    return Size;
  }

  void readFlatSize() {
    // Graphics stages other than compute run one wave unless they say otherwise.
    if (isEntry(F) && !isKernel(F) && F.getCallingConv() != CallingConv::AMDGPU_CS) {
      const Processor Cpu = M.processor(F);
      Bounds.Flat.Max = Cpu.IsKnown ? Cpu.WaveSize : 64;
    }
    const std::optional<Numbers> N = numbers(attr::FlatSize, 2, 2);
    if (!N)
      return;
    const Interval Flat{N->front(), N->back()};
    if (Flat.isEmpty() || !LaunchBounds::AnySize.contains(Flat))
      reject(attr::FlatSize, RejectedStatement::OutOfRange);
    else
      Bounds.Flat = Flat;
  }

  void readShape() {
    const std::optional<Dim3<uint32_t>> Required = requiredSize();
    const std::optional<Dim3<uint32_t>> Max = triple(attr::MaxShape);
    for (unsigned D = 0; D < NumDims; ++D) {
      if (Required)
        Bounds.Shape[D] = Bounds.Shape[D].meet(Interval::exactly((*Required)[D]));
      if (Max)
        Bounds.Shape[D] = Bounds.Shape[D].meet({1, (*Max)[D]});
    }
  }

  void readGroups() {
    std::optional<Dim3<uint32_t>> Max = triple(attr::MaxGroups);
    if (Max && (M.isOpenMP() || F.hasFnAttribute("omp_target_num_teams")))
      Max = reject(attr::MaxGroups, RejectedStatement::MinimumAsMaximum);
    const std::optional<Dim3<uint32_t>> Min = triple(attr::MinGroups);
    for (unsigned D = 0; D < NumDims; ++D) {
      // No launch has zero work-groups, so a zero is a way to leave the dimension out.
      if (Max && (*Max)[D] != 0)
        Bounds.Groups[D].Max = (*Max)[D];
      if (Min && (*Min)[D] != 0)
        Bounds.Groups[D].Min = (*Min)[D];
    }
  }

  void readWaves() {
    const std::optional<Interval> Asked = waves();
    if (!Asked)
      return;
    const Interval Possible{1, M.processor(F).MaxWavesPerEu};
    const Interval Waves = *Asked;
    // The back end drops an impossible request whole.
    if (!Waves.isEmpty() && Possible.contains(Waves) && Waves != Possible)
      Bounds.Waves = {true, Waves};
  }

  void readClusters() {
    const std::optional<Dim3<uint32_t>> Shape = triple(attr::Clusters);
    if (!Shape)
      return;
    if (*Shape == NoClusters)
      Bounds.Clusters.State = ClusterDims::None;
    else if (*Shape == VariableClusters)
      Bounds.Clusters.State = ClusterDims::Variable;
    else if (!is_contained(*Shape, 0))
      Bounds.Clusters = {ClusterDims::Fixed, *Shape};
  }

  const Function &F;
  const DeviceModule &M;
  SmallVectorImpl<RejectedStatement> *Rejected;
  LaunchBounds Bounds;
};

void addNumbers(AttrBuilder &Attrs, StringRef Name, ArrayRef<uint32_t> Values) {
  SmallString<32> Text;
  raw_svector_ostream OS(Text);
  interleave(Values, OS, ",");
  Attrs.addAttribute(Name, Text);
}

void addWaves(AttrBuilder &Attrs, const Function &F, WavesRequest Request, const Processor &Cpu) {
  // Where a function's own request conflicts with its callers', its own stands. Its callees still
  // have to fit the strictest of them.
  if (!Request.Present || (Request.Waves.isEmpty() && F.hasFnAttribute(attr::Waves)))
    return;
  const uint32_t Min = std::min(Request.Waves.Min, Cpu.MaxWavesPerEu);
  const uint32_t Max = std::clamp(Request.Waves.Max, Min, Cpu.MaxWavesPerEu);
  if (Min > 1 || Max < Cpu.MaxWavesPerEu)
    addNumbers(Attrs, attr::Waves, {Min, Max});
}

void addClusters(AttrBuilder &Attrs, const ClusterDims &Clusters) {
  if (Clusters.State == ClusterDims::None)
    addNumbers(Attrs, attr::Clusters, NoClusters);
  else if (Clusters.State == ClusterDims::Variable)
    addNumbers(Attrs, attr::Clusters, VariableClusters);
  else if (Clusters.State == ClusterDims::Fixed)
    addNumbers(Attrs, attr::Clusters, Clusters.Shape);
}

bool addRequiredSize(Function &F, const Dim3<Interval> &Shape) {
  if (!isExact(Shape) || F.getMetadata(attr::RequiredSize))
    return false;
  setSizes(F, attr::RequiredSize, minima(Shape));
  return true;
}

void addGroupFacts(AttrBuilder &Attrs, Function &F, const LaunchBounds &Bounds) {
  if (maxima(Bounds.Groups) != maxima(LaunchBounds().Groups))
    addNumbers(Attrs, attr::MaxGroups, maxima(Bounds.Groups));
  compat::setUniform(F, Bounds.Uniform);
}

/// True if the request is one that LLVM's inference writes, and so probably nobody's wish.
bool hasInferredWaves(const Function &F, const DeviceModule &M) {
  const Processor Cpu = M.processor(F);
  BoundsReader Reader(F, M, nullptr);
  const bool WasOptimized = F.hasAtLeastLocalUnnamedAddr() ||
                            !readNeedPromises(F.getAttributes().getFnAttrs()).Unused.empty();
  return compat::infersWaves() && WasOptimized &&
         F.getFnAttribute(attr::Waves).getValueAsString().contains(',') &&
         Reader.waves() == Interval{Cpu.minWavesPerEu(Reader.stated().Flat.Max), Cpu.MaxWavesPerEu};
}

} // namespace

LaunchBounds declaredBounds(const Function &F, const DeviceModule &M,
                            SmallVectorImpl<RejectedStatement> *Rejected) {
  return BoundsReader(F, M, Rejected).read();
}

LaunchBounds statedBounds(const Function &F, const DeviceModule &M,
                          SmallVectorImpl<RejectedStatement> *Rejected) {
  return BoundsReader(F, M, Rejected).stated();
}

std::optional<Interval> statedWaves(const Function &F, const DeviceModule &M) {
  return hasInferredWaves(F, M) ? std::nullopt : BoundsReader(F, M, nullptr).waves();
}

std::optional<Numbers> parseNumbers(StringRef Text, size_t AtLeast, size_t AtMost) {
  SmallVector<StringRef, NumDims> Parts;
  Text.split(Parts, ',');
  if (Parts.size() < AtLeast || Parts.size() > AtMost)
    return std::nullopt;
  Numbers Result;
  for (StringRef Part : Parts)
    if (Part.trim().getAsInteger(0, Result.emplace_back()))
      return std::nullopt;
  return Result;
}

void setSizes(Function &F, StringRef Kind, const Dim3<uint32_t> &Sizes) {
  SmallVector<Metadata *, NumDims> Operands;
  for (uint32_t Size : Sizes)
    Operands.push_back(
        ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(F.getContext()), Size)));
  F.setMetadata(Kind, MDNode::get(F.getContext(), Operands));
}

Error checkStatedBounds(const Function &F, const DeviceModule &M) {
  SmallVector<RejectedStatement> Rejected;
  const bool CanHold = statedBounds(F, M, &Rejected).tightened().has_value();
  const std::string Name = "kernel '" + functionName(F.getName()) + "' has ";
  if (!Rejected.empty())
    return makeError(Name + "an invalid " + Rejected.front().Name);
  return CanHold ? Error::success() : makeError(Name + "bounds that contradict each other");
}

bool writeBounds(Function &F, const LaunchBounds &Bounds, const Processor &Cpu) {
  const AttributeList Before = F.getAttributes();
  AttrBuilder Attrs(F.getContext());
  // A kernel's flat size follows from its required size. The back end does not know that, and
  // would give the kernel fewer registers than we give its callees.
  if (Bounds.Flat != LaunchBounds::AnySize && (isKernel(F) || !isEntry(F)))
    addNumbers(Attrs, attr::FlatSize, {Bounds.Flat.Min, Bounds.Flat.Max});
  if (!isEntry(F)) {
    addGroupFacts(Attrs, F, Bounds);
    addWaves(Attrs, F, Bounds.Waves, Cpu);
    if (Cpu.HasClusters)
      addClusters(Attrs, Bounds.Clusters);
  }
  F.addFnAttrs(Attrs);
  const bool AddedSize = addRequiredSize(F, Bounds.Shape);
  return AddedSize || F.getAttributes() != Before;
}

void promiseBounds(Function &Kernel, const LaunchBounds &Bounds, const Processor &Cpu) {
  // It followed from the old flat size, and would keep the kernel from the registers of the new.
  if (hasInferredWaves(Kernel, DeviceModule(*Kernel.getParent())))
    Kernel.removeFnAttr(attr::Waves);
  writeBounds(Kernel, Bounds, Cpu);
  AttrBuilder Attrs(Kernel.getContext());
  addGroupFacts(Attrs, Kernel, Bounds);
  if (minima(Bounds.Groups) != minima(LaunchBounds().Groups))
    addNumbers(Attrs, attr::MinGroups, minima(Bounds.Groups));
  if (!isExact(Bounds.Shape) && std::ranges::min(maxima(Bounds.Shape)) < Bounds.Flat.Max)
    addNumbers(Attrs, attr::MaxShape, maxima(Bounds.Shape));
  Kernel.addFnAttrs(Attrs);
}

Coverage promisedCoverage(const Argument &Parameter) {
  const Function &F = *Parameter.getParent();
  if (!isKernel(F) || !Parameter.getType()->isIntegerTy() ||
      Parameter.getType()->getIntegerBitWidth() < 32)
    return Coverage::None;
  return coverageNamed(
      F.getAttributes().getParamAttr(Parameter.getArgNo(), attr::Covered).getValueAsString());
}

} // namespace gridfold
