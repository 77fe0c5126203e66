"""Print a code object whose metadata gives another name to its target."""

import re
import sys
from pathlib import Path

code = Path(sys.argv[1]).read_bytes()
name = sys.argv[2].encode()
# The version goes, and a filler takes up the rest of its room, so that nothing else moves.
old = re.search(rb"\xadamdhsa.target.*?\xaeamdhsa.version\x92..", code, re.DOTALL)[0]
new = b"\xadamdhsa.target\xd9" + bytes([len(name)]) + name
filler = len(old) - len(new) - 2
sys.stdout.buffer.write(code.replace(old, new + bytes([0xA0 + filler]) + b"x" * filler + b"\0"))
