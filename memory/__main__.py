"""The `quoth` command's entry."""

import gc
import os
import sys


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are small, and idle threads spin
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        _run_hook()

    from .interfaces import cli

    cli.main()


def _run_hook() -> None:
    """Apart from the CLI, whose usage errors would block the user, and pared down, since every prompt waits for it."""
    gc.disable()

    from .interfaces import hook

    hook.main(sys.argv[2:])
    os._exit(0)  # it has closed what it wrote


if __name__ == "__main__":
    main()
