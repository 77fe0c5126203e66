// HIP 5.2's half-precision header calls two functions that newer device libraries dropped.
#pragma once
#define __llvm_amdgcn_rcp_f16 __builtin_amdgcn_rcph
#define __llvm_amdgcn_rcp_2f16(x) ((_Float16)1 / static_cast<__half2_raw>(x).data)

// Its headers read the wave size from a macro that clang no longer defines. This is the default.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-pragma"
#ifndef __AMDGCN_WAVEFRONT_SIZE
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#endif
#pragma clang diagnostic pop
