"""Noticing that the host has gone. Its other children may hold the server's stdin open for ever."""

import asyncio
import os
import sys
from collections.abc import Callable


async def until_host_is_gone(wire_in: int) -> None:
    is_gone = _watch(wire_in)
    while not is_gone():
        await asyncio.sleep(1)


def _watch(wire_in: int) -> Callable[[], bool]:
    if sys.platform != "win32":
        parent = os.getppid()
        return lambda: os.getppid() != parent
    # Here the parent's id outlives the parent, which is only a launcher anyway. The host is who made the pipe.
    import ctypes
    import msvcrt
    from ctypes import wintypes

    kernel, host, synchronize = ctypes.WinDLL("kernel32"), wintypes.ULONG(), 0x100000
    kernel.OpenProcess.restype = wintypes.HANDLE
    is_known = kernel.GetNamedPipeServerProcessId(wintypes.HANDLE(msvcrt.get_osfhandle(wire_in)), ctypes.byref(host))
    process = kernel.OpenProcess(synchronize, False, host.value if is_known else os.getppid())
    return lambda: bool(process) and kernel.WaitForSingleObject(wintypes.HANDLE(process), 0) == 0
