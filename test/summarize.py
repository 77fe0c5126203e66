"""Read IR and print one line for each definition, so that a test can assert all of its facts.

A line looks like `name: needs(workitem-id-y) agprs=0 flat=1,64 uniform`.
"""

import re
import sys

INPUTS = [
    *(f"{kind}-id-{dim}" for kind in ("workitem", "workgroup", "cluster") for dim in "xyz"),
    *"dispatch-ptr dispatch-id lds-kernel-id implicitarg-ptr queue-ptr hostcall-ptr".split(),
    *"multigrid-sync-arg heap-ptr default-queue completion-action flat-scratch-init".split(),
]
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
    if attributes.get("uniform-work-group-size") == "true":
        words.append("uniform")
    print(*words)
