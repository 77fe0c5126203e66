"""Expand `;; SIZES` to loads of the x grid size (%G), group size (%S) and block count (%C).

It also defines %S16, the size as loaded; %Sy, the y size; and %id, the group's x id.
"""

import sys

SIZES = """%packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %Gp = getelementptr i8, ptr addrspace(4) %packet, i64 12
  %G = load i32, ptr addrspace(4) %Gp
  %Sp = getelementptr i8, ptr addrspace(4) %packet, i64 4
  %S16 = load i16, ptr addrspace(4) %Sp
  %S = zext i16 %S16 to i32
  %Syp = getelementptr i8, ptr addrspace(4) %packet, i64 6
  %Sy16 = load i16, ptr addrspace(4) %Syp
  %Sy = zext i16 %Sy16 to i32
  %C = load i32, ptr addrspace(4) %hidden
  %id = call i32 @llvm.amdgcn.workgroup.id.x()"""

sys.stdout.write(sys.stdin.read().replace(";; SIZES", SIZES))
