"""The entry point. A hook runs on every tool call, so it leaves before the commands are imported."""

import _signal  # type: ignore[import-not-found]  # `signal` builds enums that a hook cannot afford
import gc
import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv[2:3]):
        # A host that tires of waiting ends its hook. This one ends by itself, once its steps are safe.
        _signal.signal(_signal.SIGTERM, lambda *_: None)
        gc.disable()  # a hook is gone before a collection could pay for itself
        sys.dont_write_bytecode = False  # or a shell's PYTHONDONTWRITEBYTECODE would have Vlk compiled on every call
        from vlk.hook.importing import economise

        economise()
        from vlk.hook.main import main as hook

        hook(sys.argv[2:])
    else:
        from vlk.cli.main import main as commands

        commands()


if __name__ == "__main__":
    main()
