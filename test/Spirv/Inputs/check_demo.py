import subprocess
import sys
from pathlib import Path

from utils import toolchain
from utils.demo import SOURCES
from utils.toolchain import CLANG, CLANGXX, DEVICE_LIBS, GRIDFOLD, compare

work = Path(sys.argv[1])
work.mkdir(exist_ok=True)
spirv, imported, tripped, direct = (work / name for name in ("a.spv", "a.bc", "a.co", "direct.co"))


def run(*command):
    subprocess.run(command, check=True)


for source in SOURCES:
    # rocPRIM 5.3 picks wave instructions that gfx11 lacks.
    common = [
        "-O3",
        "-w",
        # A kernel whose fusions are left to a later compiler gets no variant.
        "-ffp-contract=off",
        "-DROCPRIM_DISABLE_DPP",
        "-DROCPRIM_DETAIL_USE_DPP=false",
        "-c",
        source,
        "-o",
    ]
    is_opencl = source.suffix == ".cl"
    if is_opencl:
        run(CLANG, "--target=spirv64-amd-amdhsa", "-nogpulib", "-emit-llvm", *common, imported)
        run(GRIDFOLD, "spirv", "export", imported, "-o", spirv)
        run("spirv-val", spirv)
    else:
        flags = toolchain.for_spirv(toolchain.hip_flags())
        run(GRIDFOLD, "cc", "--strict", CLANGXX, *flags, *common, spirv)
    for cpu in ("gfx90a", "gfx1100"):
        options = ["--mcpu", cpu, "--device-lib", DEVICE_LIBS]
        run(GRIDFOLD, "spirv", "import", spirv, *options, "-o", imported)
        run(CLANG, "--target=amdgcn-amd-amdhsa", f"-mcpu={cpu}", "-nogpulib", "-O3",
            "-Xclang", "-disable-llvm-passes", imported, "-o", tripped)  # fmt: skip
        if is_opencl:
            target = ["--target=amdgcn-amd-amdhsa", f"-mcpu={cpu}", "-nogpulib"]
            run(CLANG, *target, *common, direct)
        else:
            run(CLANGXX, *toolchain.hip_flags(cpu), "--cuda-device-only", *common, direct)
        rows = compare(direct, tripped)
        for row in rows:
            assert row["before"] and row["after"], (source, row)
            if "variant_of" in row:
                assert row["after"]["required_shape"] and row["after"]["vgpr_spills"] == 0, row
                continue
            for bound in ("max_block_size", "required_shape"):
                assert row["before"][bound] == row["after"][bound], (source, row)
        if source.stem == "matmul" and cpu == "gfx90a":
            assert len(rows) == 2 and rows[0]["before"]["vgpr_spills"] > 0
