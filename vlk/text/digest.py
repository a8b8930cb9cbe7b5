"""Short, stable hashes."""

import os

try:
    from _blake2 import blake2b  # `hashlib` loads OpenSSL, which the hook cannot afford
except ImportError:
    from hashlib import blake2b


def digest(*parts: str, size: int = 8) -> str:
    """A hash of the parts, as `size` bytes in hex."""
    return blake2b("\x00".join(parts).encode("utf-8", "replace"), digest_size=size).hexdigest()


def new_uid(now: float) -> str:
    # The time leads, so that new rows land together in the index.
    return f"{int(now * 1000):012x}{os.urandom(8).hex()}"
