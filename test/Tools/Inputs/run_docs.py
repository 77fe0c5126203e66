"""Run the manual's commands as they are printed, among the examples and the build directory.

Usage: run_docs.py FOLDER [compare] [spirv]

With `compare`, an indented block must be part of the output of the commands before it, if at most
one paragraph lies between them. The page on SPIR-V is run only with `spirv`.

A block that names app.hip is about the reader's own program. For those alone, a wrapper gives the
compiler the tests' headers and the stand-in runtime.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from printed import BLOCK, mismatch

from utils.toolchain import BUILD, CLANGXX, MINI_HIP_FLAGS, ROOT, TOOLS, stand_in_flags

APP = """#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);
__global__ void scale(float *p, int n, float by) { if (globalId() < n) p[globalId()] *= by; }
int main(int argc, char **argv) {
  float *p;
  hipMalloc(&p, 1 << 16);
  scale<<<4, argc > 1 ? atoi(argv[1]) : 64>>>(p, 200, 0.5);
}
"""
# Commands, then perhaps a paragraph, and perhaps their output.
EXAMPLE = rf"```sh\n((?s:.*?))```\n(?:\n(?:[^\s#`].*\n|`[^`].*\n)+(?=\n    ))?(?:\n({BLOCK}))?"


def run(block, folder, environment):
    """Return what the commands print. Each of them must succeed."""
    words = ["bash", "-eo", "pipefail", "-c", f"exec 2>&1\n{block}"]
    result = subprocess.run(words, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)
    assert result.returncode == 0, block + result.stdout
    return result.stdout


work = Path(sys.argv[1])
# The manual names the default LLVM's programs. The build's own stand in for them.
own = work / "own"
own.mkdir()
for name in ("clang", "clang++", "llc", "opt"):
    (own / f"{name}-22").symlink_to(TOOLS / name)
os.environ["PATH"] = f"{own}:{os.environ['PATH']}"
wrapper = work / "clang++-22"
wrapper.write_text(f"""#!/bin/bash
[[ " $* " == *" -"[cS]" "* ]] || link=({shlex.join(stand_in_flags())})
exec {CLANGXX} {shlex.join(MINI_HIP_FLAGS[1:])} "$@" "${{link[@]}}"
""")
wrapper.chmod(0o755)
wrapped = {**os.environ, "PATH": f"{work}:{os.environ['PATH']}"}

pages = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ran, compared, faults = 0, 0, ""
for page in pages:
    text = page.read_text()
    for target in re.findall(r"\]\(([\w./-]+)[#)]", text):
        assert (page.parent / target).exists(), (page, target)
    if page.stem == "spirv" and "spirv" not in sys.argv:
        continue
    folder = work / page.stem
    folder.mkdir()
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "build").symlink_to(BUILD)
    (folder / "app.hip").write_text(APP)
    command = "clang++-22 --offload-arch=gfx90a -O3 -c app.hip"
    database = [{"directory": str(folder), "file": "app.hip", "command": command}]
    (folder / "compile_commands.json").write_text(json.dumps(database))
    for block in re.findall(r"```json\n(.*?)```", text, re.S):
        (folder / "typed.json").write_text(block)
    for block, shown in re.findall(EXAMPLE, text):
        is_about_app = re.search(r"\bapp\.hip|compile_commands", block)
        assert not (is_about_app and page.name == "README.md"), block
        environment = wrapped if is_about_app else None
        output = run(block, folder, environment)
        ran += 1
        if "gather.hip" in shown:
            # The page shows what the same commands print for another source.
            shutil.copy(ROOT / "test/Explain/Inputs/gather.hip", folder)
            output = run(re.sub(r"(examples/)?histogram", "gather", block), folder, None)
        if shown and "compare" in sys.argv:
            faults += mismatch(page, shown, output)
            compared += 1
assert ran >= 10 and (compared >= 6 or "compare" not in sys.argv), (ran, compared)
sys.exit(faults or 0)
