#include "Launcher.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/AMDHSAKernelDescriptor.h"
#include "llvm/Support/Threading.h"

#include <atomic>
#include <numeric>
#include <thread>

using namespace llvm;
using namespace llvm::amdhsa;

namespace gridfold::waves {
namespace {

/// The address of the queue's scratch. Each wave is told of an offset from it.
constexpr uint64_t ScratchOfQueue = 0x5C4A'0000'0000;
/// For each lane of a kernel whose stack has no known size. A program may ask the runtime for this.
constexpr uint32_t DynamicStackBytes = 16 << 10;
constexpr size_t PacketBytes = 64;

/// Room for the words after the end of a block that a widened load may read.
std::vector<uint8_t> poisoned(size_t Size) {
  std::vector<uint8_t> Bytes(Size + PacketBytes);
  for (auto [Index, Byte] : enumerate(Bytes))
    Byte = Poison >> Index % 4 * 8;
  return Bytes;
}

uint64_t hiddenArgument(StringRef Kind, const Dispatch &Launch) {
  const unsigned D = std::clamp(Kind.back(), 'x', 'z') - 'x';
  return StringSwitch<uint64_t>(Kind)
      .StartsWith("hidden_block_count", Launch.Grid[D] / Launch.Block[D])
      .StartsWith("hidden_group_size", Launch.Block[D])
      .StartsWith("hidden_remainder", Launch.Grid[D] % Launch.Block[D])
      .StartsWith("hidden_global_offset", 0)
      .Case("hidden_grid_dims", NumDims)
      .Case("hidden_dynamic_lds_size", Launch.DynamicLds)
      .Case("hidden_hostcall_buffer", reinterpret_cast<uintptr_t>(emptyHostcallBuffer()))
      .Case("hidden_none", Make_64(Poison, Poison))
      .Default(addressIn(Aperture::Service));
}

std::vector<uint8_t> argumentsOf(const Kernel &K, const Dispatch &Launch) {
  std::vector<uint8_t> Bytes = poisoned(K.Figures.ArgumentBytes);
  void *const *Explicit = Launch.Arguments;
  for (const auto &[Kind, Offset, Size] : K.Arguments) {
    const bool IsHidden = StringRef(Kind).starts_with("hidden_");
    const uint64_t Hidden = IsHidden ? hiddenArgument(Kind, Launch) : 0;
    const void *From = IsHidden ? &Hidden : *Explicit++;
    if (Offset + Size <= K.Figures.ArgumentBytes)
      std::memcpy(&Bytes[Offset], From, IsHidden ? std::min(Size, sizeof Hidden) : Size);
  }
  return Bytes;
}

/// The start of HSA's kernel dispatch packet.
std::vector<uint8_t> packetOf(const kernel_descriptor_t &Descriptor, const Dispatch &Launch) {
  const struct {
    uint16_t Header, Dimensions;
    std::array<uint16_t, 4> Block;
    Dim3<uint32_t> Grid;
    uint32_t ScratchBytes, LdsBytes;
    uint64_t Code, Arguments;
  } Packet{2,
           NumDims,
           {static_cast<uint16_t>(Launch.Block[0]), static_cast<uint16_t>(Launch.Block[1]),
            static_cast<uint16_t>(Launch.Block[2]), 0},
           Launch.Grid,
           Descriptor.private_segment_fixed_size,
           static_cast<uint32_t>(Descriptor.group_segment_fixed_size + Launch.DynamicLds),
           addressIn(Aperture::Service),
           addressIn(Aperture::Arguments)};
  std::vector<uint8_t> Bytes = poisoned(PacketBytes);
  std::memcpy(Bytes.data(), &Packet, sizeof Packet);
  return Bytes;
}

/// What is the same for all of a launch's blocks.
class Launcher {
public:
  Launcher(const Image &Code, const Kernel &K, const kernel_descriptor_t &Descriptor,
           const Instruction *Entry, const Dispatch &Launch)
      : Set(Code.isa()), Descriptor(Descriptor), Launch(Launch), Entry(Entry),
        Arguments(argumentsOf(K, Launch)), Packet(packetOf(Descriptor, Launch)) {
    Empty.Code = &Code;
    Empty.Arguments = ArrayRef(Arguments).take_front(K.Figures.ArgumentBytes);
    Empty.Packet = ArrayRef(Packet).take_front(PacketBytes);
    Empty.Lds.resize(Descriptor.group_segment_fixed_size + Launch.DynamicLds);
    if (asks(COMPUTE_PGM_RSRC2_ENABLE_PRIVATE_SEGMENT))
      Empty.ScratchBytes = Descriptor.private_segment_fixed_size +
                           (K.Figures.HasDynamicStack ? DynamicStackBytes : 0);
    auto Count = [](uint32_t Word, uint32_t Field, uint16_t Granule) -> uint16_t {
      return (((Word & Field) >> countr_zero(Field)) + 1) * Granule;
    };
    const bool IsUnified = Set.SharesAgprFile;
    const uint16_t All = Count(Descriptor.compute_pgm_rsrc1,
                               COMPUTE_PGM_RSRC1_GRANULATED_WORKITEM_VGPR_COUNT, Set.VgprGranule);
    const uint16_t Vgprs = std::min(All, IsUnified ? Count(Descriptor.compute_pgm_rsrc3,
                                                           COMPUTE_PGM_RSRC3_GFX90A_ACCUM_OFFSET, 4)
                                                   : All);
    Empty.Registers = {
        Vgprs,
        std::min<uint16_t>(IsUnified             ? All - Vgprs
                           : Set.FixedSgprs == 0 ? All
                                                 : 0,
                           FirstAgpr),
        std::max(Set.FixedSgprs, Count(Descriptor.compute_pgm_rsrc1,
                                       COMPUTE_PGM_RSRC1_GRANULATED_WAVEFRONT_SGPR_COUNT, 8))};
  }

  /// Runs blocks until none is left, or until another thread has failed.
  void work(RunResult &Result) {
    Block B = Empty;
    BlockWatch Watch(Launch, B.Lds.data(), Set.WaveSize, /*RunsInStep=*/true, [](uint64_t Offset) {
      return "offset " + std::to_string(Offset) + " of the block's LDS";
    });
    B.Watch = Launch.Checks.OfAddresses ? &Watch : nullptr;
    const size_t Count = divideCeil(volume(Launch.Block), Set.WaveSize);
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would clear registers that no kernel uses.
    const auto Waves = std::make_unique_for_overwrite<Wave[]>(Count);
    for (Wave &W : MutableArrayRef(Waves.get(), Count)) {
      W.Group = &B;
      W.Size = Set.WaveSize;
      W.Scratch.resize(size_t{Set.WaveSize} * B.ScratchBytes);
      std::iota(W.V[LaneIds].begin(), W.V[LaneIds].end(), 0);
    }
    runGuarded(Launch.TimeoutSeconds, Result, [&] {
      for (uint64_t Step = Taken++; Step < Sample.size() && !HasFailed; Step = Taken++)
        if (const std::optional<GroupSample::Group> Next = Sample.at(Step))
          Watch.begin(*Next, Step, Sample.size()), runBlock(*Next, Waves.get(), Watch);
    });
    if (Result.End != RunResult::Finished)
      HasFailed = true;
    Result.Counts = B.Counts;
  }

  const GroupSample &sample() const { return Sample; }

private:
  bool asks(uint32_t Bit) const { return (Descriptor.compute_pgm_rsrc2 & Bit) != 0; }

  void setScalars(Wave &W, const Dim3<uint32_t> &Group, uint32_t Number) const {
    W.S.fill(Poison);
    uint32_t *Next = W.S.data();
    auto User = [&](uint32_t Bit, std::initializer_list<uint64_t> Pairs) {
      if ((Descriptor.kernel_code_properties & Bit) != 0)
        for (const uint64_t Pair : Pairs)
          Next = std::ranges::copy(std::array{Lo_32(Pair), Hi_32(Pair)}, Next).out;
    };
    constexpr uint64_t Swizzles = uint64_t{1} << 63;
    User(KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER, {ScratchOfQueue | Swizzles, ~0U});
    User(KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_PTR, {addressIn(Aperture::Packet)});
    User(KERNEL_CODE_PROPERTY_ENABLE_SGPR_QUEUE_PTR, {addressIn(Aperture::Service)});
    User(KERNEL_CODE_PROPERTY_ENABLE_SGPR_KERNARG_SEGMENT_PTR, {addressIn(Aperture::Arguments)});
    User(KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_ID, {0});
    User(KERNEL_CODE_PROPERTY_ENABLE_SGPR_FLAT_SCRATCH_INIT, {ScratchOfQueue});
    if ((Descriptor.kernel_code_properties &
         KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_SIZE) != 0)
      *Next++ = Descriptor.private_segment_fixed_size;
    const ArrayRef<uint8_t> Preloaded =
        ArrayRef(Arguments)
            .drop_front(
                std::min<size_t>(Arguments.size(), (Descriptor.kernarg_preload >> 7) * size_t{4}))
            .take_front(Descriptor.kernarg_preload % 32 * size_t{4});
    std::memcpy(Next, Preloaded.data(), Preloaded.size());

    Next = &W.S[Descriptor.compute_pgm_rsrc2 >> 1 & 31];
    if (Set.HasIdsInTemporaries) {
      W.S[Ttmp + 7] = Group[1] | Group[2] << 16;
      W.S[Ttmp + 8] = Number << 25;
      W.S[Ttmp + 9] = Group[0];
    }
    for (unsigned D = 0; D < NumDims && !Set.HasIdsInTemporaries; ++D)
      if (asks(COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_X << D))
        *Next++ = Group[D];
    Next += asks(COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_INFO) ? 1 : 0;
    const uint32_t Offset = (Number + 1) << 20;
    W.ScratchBase = ScratchOfQueue + Offset;
    if (asks(COMPUTE_PGM_RSRC2_ENABLE_PRIVATE_SEGMENT) && Set.SetsFlatScratch)
      W.setPair(FlatScratch, W.ScratchBase);
    else if (asks(COMPUTE_PGM_RSRC2_ENABLE_PRIVATE_SEGMENT))
      *Next = Offset;
    W.S[Scc] = 0;
  }

  /// \p Id is that of the wave's first work-item, and moves on to that of the next wave's.
  void setVectors(Wave &W, const Dim3<uint32_t> &Size, Dim3<uint32_t> &Id) const {
    for (size_t File = 0; File < 2; ++File)
      for (Lanes &Register : MutableArrayRef(W.V).slice(File * FirstAgpr, Empty.Registers[File]))
        Register.fill(Poison);
    const uint32_t Dims = 1 + (Descriptor.compute_pgm_rsrc2 >> 11 & 3);
    unsigned L = 0;
    for (; L < Set.WaveSize && Id[2] < Size[2]; ++L) {
      W.V[0][L] = Id[0];
      for (unsigned D = 1; D < std::min(Dims, NumDims); ++D)
        if (Set.PacksIds)
          W.V[0][L] |= Id[D] << 10 * D;
        else
          W.V[D][L] = Id[D];
      for (unsigned D = 0; ++Id[D] == Size[D] && D + 1 < NumDims; ++D)
        Id[D] = 0;
    }
    W.setPair(Exec, maskTrailingOnes<uint64_t>(L));
  }

  /// Each wave runs until it ends or reaches a barrier, which opens when all have done so.
  void runBlock(const GroupSample::Group &Group, Wave *First, BlockWatch &Watch) const {
    const MutableArrayRef Waves(First, divideCeil(volume(Group.Size), Set.WaveSize));
    std::ranges::fill(First->Group->Lds, 0);
    Dim3<uint32_t> Id{};
    for (auto [Number, W] : enumerate(Waves)) {
      setScalars(W, Group.Id, Number);
      setVectors(W, Group.Size, Id);
      // So that a kernel which reads a local that it never wrote does the same in both builds.
      for (size_t At = 0; At < W.Scratch.size(); At += Empty.ScratchBytes)
        std::memset(&W.Scratch[At], 0, Descriptor.private_segment_fixed_size);
      W.Mode = Descriptor.compute_pgm_rsrc1 >> 12 & 0xFF;
      W.IsIndexing = false;
      W.State = Wave::AtBarrier;
      W.Next = Entry;
      W.FirstThread = Number * Set.WaveSize;
    }
    for (; any_of(Waves, [](const Wave &W) { return W.State != Wave::Done; });
         Watch.openBarrier()) {
      for (size_t Step = 0; Step < Waves.size(); ++Step) {
        Wave &W =
            Waves[Launch.Reversed || Launch.Checks.SwapsWaves ? Waves.size() - 1 - Step : Step];
        if (W.State == Wave::Done)
          continue;
        W.Last = nullptr;
        runWave(W);
        W.State == Wave::Done ? Watch.end(W.Last, W.FirstThread)
                              : Watch.arrive(W.Next - 1, W.FirstThread);
      }
    }
  }

  static void runWave(Wave &W) {
    Block &B = *W.Group;
    for (W.State = Wave::Running; W.State == Wave::Running;) {
      const Instruction &I = *W.Next++;
      for (unsigned File = 0; File < B.Registers.size(); ++File)
        if (I.Registers[File] > B.Registers[File])
          abandonRun(RunResult::Violation, Twine(I.Name) + " uses " + Twine("vas"[File]) +
                                               Twine(I.Registers[File] - 1) +
                                               ", which the kernel descriptor does not ask for");
      ++B.Counts.ByClass[I.Class];
      I.Run(W, I);
    }
  }

  const Isa &Set;
  const kernel_descriptor_t &Descriptor;
  const Dispatch &Launch;
  const Instruction *Entry;
  const std::vector<uint8_t> Arguments, Packet;
  const GroupSample Sample{Launch};
  Block Empty;
  std::atomic<uint64_t> Taken = 0;
  std::atomic<bool> HasFailed = false;
};

/// Blocks that talk to each other, or to the host, do so through atomic operations. Their order
/// may then show in the result, and must be the same in every run.
bool needsOrder(ArrayRef<const Image::Symbol *> Functions) {
  return any_of(Functions, [](const Image::Symbol *Function) {
    return any_of(Function->Code, [](const Instruction &I) {
      return I.Class == Executed::Memory && I.Op && I.In != Instruction::Lds;
    });
  });
}

} // namespace

RunResult launch(Image &Code, const Kernel &K, const Dispatch &Launch) {
  const Image::Symbol *Place = Code.find(K.Figures.Name + ".kd");
  kernel_descriptor_t Descriptor{};
  if (!Place || Place->Size < sizeof Descriptor)
    return {RunResult::Crashed, "the kernel has no descriptor"};
  std::memcpy(&Descriptor, Code.bytesAt(Place->Address, sizeof Descriptor), sizeof Descriptor);
  const uint64_t Start = Place->Address + Descriptor.kernel_code_entry_byte_offset;
  const std::vector<const Image::Symbol *> Functions = Code.prepare(Start);
  // Hardware that preloads arguments skips the code that would load them.
  const Instruction *Entry =
      Code.instructionAt(Start + (Descriptor.kernarg_preload != 0 ? 256 : 0));
  if (!Entry)
    return {RunResult::Crashed, "the kernel's descriptor points to no code"};
  if (const auto &Shape = K.Figures.RequiredShape; !Shape.empty() && !equal(Shape, Launch.Block))
    return {RunResult::Violation,
            formatv("the block is {0:$[ x ]}, but the kernel requires {1:$[ x ]}",
                    make_range(Launch.Block.begin(), Launch.Block.end()),
                    make_range(Shape.begin(), Shape.end()))};

  Launcher Blocks(Code, K, Descriptor, Entry, Launch);
  constexpr uint64_t BlocksWorthAThread = 4;
  const uint64_t Threads =
      Launch.InOrder || needsOrder(Functions)
          ? 1
          : std::clamp<uint64_t>(Blocks.sample().size() / BlocksWorthAThread, 1,
                                 hardware_concurrency().compute_thread_count());
  std::vector<RunResult> Results(Threads);
  {
    std::vector<std::jthread> Others;
    for (RunResult &Each : drop_begin(Results))
      Others.emplace_back([&] { Blocks.work(Each); });
    Blocks.work(Results.front());
  }
  RunResult All = *max_element(Results, [](const RunResult &A, const RunResult &B) {
    return std::pair(A.End, A.Fault.size()) < std::pair(B.End, B.Fault.size());
  });
  All.Counts = {};
  All.Findings.clear();
  All.UnwrittenReads.clear();
  for (const RunResult &Each : Results) {
    All.Counts += Each.Counts;
    append_range(All.Findings, Each.Findings);
    append_range(All.UnwrittenReads, Each.UnwrittenReads);
  }
  // Whichever thread ran a block, the first that is at fault is the one to tell of.
  for (std::vector<Finding> *List : {&All.Findings, &All.UnwrittenReads})
    sort(*List, [](const Finding &A, const Finding &B) {
      return std::ranges::lexicographical_compare(reverse(A.Block), reverse(B.Block));
    });
  All.Operations = All.Counts.total();
  All.WasSampled = Blocks.sample().isPartial();
  locateFindings(
      All, [&](const void *Site) { return Code.lineOf(*static_cast<const Instruction *>(Site)); });
  All.WasInOrder = Threads == 1;
  return All;
}

} // namespace gridfold::waves
