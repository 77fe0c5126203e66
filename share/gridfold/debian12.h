// HIP 5.2's half-precision header calls two functions that newer device libraries dropped.
#pragma once
#define __llvm_amdgcn_rcp_f16 __builtin_amdgcn_rcph
#define __llvm_amdgcn_rcp_2f16(x) ((_Float16)1 / static_cast<__half2_raw>(x).data)
