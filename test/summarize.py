"""Read IR and print one line for each definition, so that a test can assert all of its facts.

A line looks like `name: needs(workitem-id-y) agprs=0 flat=1,64 uniform`.

With `--check FILE [OPTIONS]` the lines go to FileCheck. Tests state what the latest LLVM can be
told, so what this one cannot be told is first taken out of both.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

EMPTY = "define amdgpu_kernel void @k() { ret void }"
OPT = "opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -passes=amdgpu-attributor -S"
INFERRED = subprocess.check_output(OPT.split(), input=EMPTY, text=True)

INPUTS = [
    *(f"{kind}-id-{dim}" for kind in ("workitem", "workgroup", "cluster") for dim in "xyz"),
    *"dispatch-ptr dispatch-id lds-kernel-id implicitarg-ptr queue-ptr hostcall-ptr".split(),
    *"multigrid-sync-arg heap-ptr default-queue completion-action flat-scratch-init".split(),
    "wwm",
]
UNKNOWN = [name for name in INPUTS if f'"amdgpu-no-{name}"' not in INFERRED]
INPUTS = [name for name in INPUTS if name not in UNKNOWN]
VALUES = {
    "agprs": "amdgpu-agpr-alloc",
    "flat": "amdgpu-flat-work-group-size",
    "waves": "amdgpu-waves-per-eu",
    "groups": "amdgpu-max-num-workgroups",
    "clusters": "amdgpu-cluster-dims",
}


def describe_needs(attributes):
    needed = [name for name in INPUTS if f"amdgpu-no-{name}" not in attributes]
    if len(needed) <= len(INPUTS) // 2:
        return " ".join(needed)
    return " ".join(["all", *(f"-{name}" for name in INPUTS if name not in needed)])


def as_this_llvm_says(expected):
    for name in UNKNOWN:
        expected = re.sub(rf"(?<=\(){name} | -?{name}\b|{name}", "", expected)
    if "cluster-id-x" in UNKNOWN:
        expected = re.sub(r" clusters=[\d,]*", "", expected)
    if "amdgpu-agpr-alloc" not in INFERRED:
        expected = re.sub(r" agprs=[\d,]*", "", expected)
    return expected


lines = []
text = sys.stdin.read()
groups = dict(re.findall(r"^attributes (#\d+) = (.*)$", text, re.M))
nodes = dict(re.findall(r"^(!\d+) = (.*)$", text, re.M))
for name, tail in re.findall(r"^define [^@]*@([\w.]+)(.*)$", text, re.M):
    group = re.search(r"#\d+", tail)
    attributes = dict(re.findall(r'"([^"]+)"(?:="([^"]*)")?', groups[group[0]] if group else ""))
    words = [f"{name}:", f"needs({describe_needs(attributes)})"]
    words += [f"{label}={attributes[key]}" for label, key in VALUES.items() if key in attributes]
    if size := re.search(r"!reqd_work_group_size (!\d+)", tail):
        words.append("shape=" + "x".join(re.findall(r"i\d+ (\d+)", nodes[size[1]])))
    if attributes.get("uniform-work-group-size") in ("true", ""):
        words.append("uniform")
    lines.append(" ".join(words) + "\n")
if sys.argv[1:2] != ["--check"]:
    sys.stdout.writelines(lines)
else:
    with tempfile.NamedTemporaryFile("w", suffix=Path(sys.argv[2]).name) as checks:
        print(as_this_llvm_says(Path(sys.argv[2]).read_text()), file=checks, flush=True)
        command = ["FileCheck", checks.name, *sys.argv[3:]]
        sys.exit(
            subprocess.run(command, input=as_this_llvm_says("".join(lines)), text=True).returncode
        )
