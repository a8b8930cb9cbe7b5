"""Running a program under a deadline. Importing `subprocess` would cost a hook more than git does."""

import os
import sys
import time


def output_of(command: list[str], variables: dict[str, str], deadline: float) -> bytes:
    """What it prints. Raises OSError if it fails, or has not ended when the monotonic clock reaches `deadline`."""
    status, output = _run(command, variables, deadline)
    if status:
        raise ChildProcessError(f"it ended with status {status}")
    return output


if sys.platform == "win32":

    def _run(command: list[str], variables: dict[str, str], deadline: float) -> tuple[int, bytes]:
        import subprocess

        seconds = deadline - time.monotonic()
        try:
            done = subprocess.run(command, env=variables, input=b"", capture_output=True, timeout=seconds)
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        return done.returncode, done.stdout

else:
    import select

    _SIGKILL = 9

    def _run(command: list[str], variables: dict[str, str], deadline: float) -> tuple[int, bytes]:
        reader, writer = os.pipe()
        with open(reader, "rb", buffering=0) as pipe:
            child = _start(command, variables, writer)
            output, poll = bytearray(), select.poll()
            poll.register(pipe)
            while (seconds := deadline - time.monotonic()) > 0 and poll.poll(1000 * seconds):
                if not (chunk := pipe.read(1 << 16)):
                    return os.waitpid(child, 0)[1], bytes(output)
                output += chunk
        os.kill(child, _SIGKILL)
        os.waitpid(child, 0)
        raise TimeoutError

    def _start(command: list[str], variables: dict[str, str], stdout: int) -> int:
        quiet = [(os.POSIX_SPAWN_OPEN, descriptor, os.devnull, os.O_RDWR, 0) for descriptor in (0, 2)]
        streams = [(os.POSIX_SPAWN_DUP2, stdout, 1), *quiet]
        try:
            return os.posix_spawn(command[0], command, variables, file_actions=streams)
        finally:
            os.close(stdout)
