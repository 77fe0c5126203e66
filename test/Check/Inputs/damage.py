"""Write copies of an archive and two objects with the kinds of damage that LLVM does not check."""

import struct
import sys
from pathlib import Path

archive, plain, relocatable = (Path(name).read_bytes() for name in sys.argv[1:])


def write(name, data, offset, patch):
    Path(name).write_bytes(data[:offset] + patch + data[offset + len(patch) :])


write("member.a", archive, archive.index(b"`\n\x7fELF") - 10, b"999999999 ")
write("image.o", relocatable, relocatable.index(b"\x10\xff\x10\xad") + 16, b"\xff" * 4)
# A key becomes an empty map.
write("keys.o", plain, plain.index(b"\xa5.args"), b"\x80")

inner = plain.index(b"\x7fELF", 1)
(table,) = struct.unpack_from("<Q", plain, inner + 0x28)
headers = range(inner + table, len(plain), 64)
symbols = next(at for at in headers if struct.unpack_from("<I", plain, at + 4) == (2,))
write("symbols.o", plain, symbols + 56, b"\x07")
