"""The entry point, and the one place where an exception becomes a message and an exit code."""

import gc
import os
import sys


def main() -> int:
    arguments = sys.argv[1:]
    # Parsing makes many small objects and few cycles, so looking for cycles at the default pace is wasted time.
    gc.set_threshold(500_000)
    try:
        exit_code = _dispatch(arguments)
    except Exception as error:
        exit_code = _report(error)
        # A hook that breaks must not break the commit or the turn that called it.
        exit_code = 0 if arguments[:1] == ["hook"] else exit_code
    gc.freeze()  # Python's last collections, on the way out, would cost a hook a tenth of its time.
    return exit_code


def _dispatch(arguments: list[str]) -> int:
    # Hooks and the merge driver run unasked and often, so they are sent on before typer loads.
    match arguments:
        case ["hook", "agent"]:
            from handoff.hook import agent

            return agent.main()
        case ["hook", "session", *rest]:
            from handoff.hook import session

            return session.main(rest)
        case ["hook", "git", name, *rest]:
            from handoff.hook import git

            return git.main(name, rest)
        case ["merge-driver", *rest]:
            from handoff.hook import merge_driver

            return merge_driver.main(rest)
    from handoff.cli.app import run

    return run(arguments)


def _report(error: Exception) -> int:
    from handoff.errors import HandoffError
    from handoff.redact import mask

    if isinstance(error, HandoffError):
        message = str(error)
    elif isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        message = f"{where}{error.strerror}. Fix that and run the command again."
    else:
        message = f"unexpected {type(error).__name__}: {error}. Set HANDOFF_DEBUG=1 to see where."
    print(f"handoff: {mask(message)}", file=sys.stderr)
    if os.environ.get("HANDOFF_DEBUG"):
        import traceback

        print(mask("".join(traceback.format_exception(error))), file=sys.stderr, end="")
    return error.exit_code if isinstance(error, HandoffError) else 1


if __name__ == "__main__":
    sys.exit(main())
