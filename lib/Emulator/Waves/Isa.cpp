#include "Isa.h"

#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Compat/BackEnd.h"

using namespace llvm;

namespace gridfold::waves {

std::optional<Isa> Isa::of(StringRef Cpu, unsigned WaveSize) {
  const Processor Gpu = Processor::get(Cpu);
  if (Gpu.Major < 9 || Gpu.Major > 12 || Gpu.HasClusters)
    return std::nullopt;
  const StringSet<> Features = compat::featuresOf(Cpu, {});
  const bool IsRdna = Gpu.Major >= 10;
  return Isa{.WaveSize = WaveSize,
             .VgprGranule = static_cast<uint16_t>(Gpu.SharesAgprFile || WaveSize == 32 ? 8 : 4),
             .FixedSgprs = static_cast<uint16_t>(IsRdna ? 106 : 0),
             .SharesAgprFile = Gpu.SharesAgprFile,
             .PacksIds = Features.contains("packed-tid"),
             .HasIdsInTemporaries = Features.contains("architected-sgprs"),
             .SetsFlatScratch = Features.contains("architected-flat-scratch"),
             .KeepsOtherHalf = IsRdna,
             .ComparesOnlyIntoExec = IsRdna,
             .PermutedLanes = Gpu.Major == 10 || Gpu.Major == 11 ? 32 : WaveSize,
             .InterleavesRows = Gpu.Major == 11,
             .HasFnuzBytes = Gpu.Major == 9 && !Features.contains("gfx950-insts")};
}

std::string usualName(StringRef Mnemonic) {
  // Each part of a name that is on the left becomes what is on the right, in this order.
  static constexpr auto Respellings = std::to_array<std::pair<StringLiteral, StringLiteral>>({
      {"v_dual_", "v_"},
      {"_num_", "_"},
      {"_nc_", "_"},
      {"_not0_", "n1_"},
      {"_not1_", "n2_"},
      {"s_add_co_ci_", "s_addc_"},
      {"s_sub_co_ci_", "s_subb_"},
      {"s_add_co_", "s_add_"},
      {"s_addk_co_", "s_addk_"},
      {"s_sub_co_", "s_sub_"},
      {"s_ctz_", "s_ff1_"},
      {"s_clz_i32_u", "s_flbit_i32_b"},
      {"s_cls_", "s_flbit_"},
      {"s_barrier_wait", "s_barrier"},
      {"v_add_co_ci_", "v_addc_co_"},
      {"v_sub_co_ci_", "v_subb_co_"},
      {"v_subrev_co_ci_", "v_subbrev_co_"},
      {"v_mad_co_", "v_mad_"},
      {"v_ctz_i32_", "v_ffbl_"},
      {"v_clz_i32_", "v_ffbh_"},
      {"v_cls_", "v_ffbh_"},
      {"_dx9_zero_", "_legacy_"},
      {"_pk_rtz_", "_pkrtz_"},
      {"cvt_floor_", "cvt_flr_"},
      {"cvt_nearest_", "cvt_rpi_"},
      {"dot2acc_", "dot2c_"},
      {"ds_storexchg_", "ds_wrxchg_"},
      {"ds_load", "ds_read"},
      {"ds_store", "ds_write"},
      {"_2addr_stride64_", "2st64_"},
      {"_2addr_", "2_"},
  });
  std::string Name = Mnemonic.str();
  for (const auto &[Theirs, Ours] : Respellings)
    if (const size_t At = Name.find(Theirs); At != std::string::npos)
      Name.replace(At, Theirs.size(), Ours);
  return Name;
}

} // namespace gridfold::waves
