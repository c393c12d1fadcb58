"""Usage: damage.py MODULE. Prints what dump-module says of the file after each kind of damage."""

import struct
import subprocess
import sys
from pathlib import Path


def with_checksum(data: bytes) -> bytes:
    total = 0xCBF29CE484222325
    for byte in data:
        total = (total ^ byte) * 0x100000001B3 % 2**64
    return data + struct.pack("<Q", total)


good = Path(sys.argv[1]).read_bytes()
middle = len(good) // 2
kernel = good[17:-8]
damaged = {
    "empty": b"",
    "header": good[:10],
    "half": good[:middle],
    "last": good[:-1],
    "longer": good + b"\0",
    "flipped": good[:middle] + bytes([good[middle] ^ 1]) + good[middle + 1 :],
    "newer": good[:4] + struct.pack("<I", 3) + b"another layout",
    "zero": good[:4] + struct.pack("<I", 0) + good[8:],
    "foreign": b".version 8.0\n.target sm_90\n",
    "count": with_checksum(good[:16] + b"\x7f" + kernel),
    "twice": with_checksum(good[:8] + struct.pack("<QB", len(good) + len(kernel), 2) + kernel * 2),
}
for name, data in damaged.items():
    outcome = subprocess.run(["dump-module"], input=data, capture_output=True, check=False)
    assert outcome.returncode == 1, name
    print(f"{name}: {outcome.stdout.decode()}", end="")
