"""The entry point. A hook runs on every tool call, so it leaves before the commands are imported."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv[2:3]):
        from vlk.hosts.hook import main as hook

        hook(sys.argv[2:])
    else:
        from vlk.cli.main import main as commands

        commands()


if __name__ == "__main__":
    main()
