"""The `biasvar` process: how it starts, and how it ends on Ctrl-C."""

import os
import signal
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress

from biasvar.cli.commands import cli

_INTERRUPTED = 130
_KILL = getattr(signal, "SIGKILL", signal.SIGTERM)


def main() -> None:
    # Python heeds Ctrl-C only in the main thread, and only between steps, never inside one long fit.
    # So the work runs beside it, and the main thread does nothing but wait.
    ended: Future[None] = Future()

    def work() -> None:
        try:
            cli(prog_name="biasvar")
        except BaseException as error:  # click always ends with SystemExit
            ended.set_exception(error)

    thread = threading.Thread(target=work, daemon=True)
    try:
        thread.start()
        while thread.is_alive():
            thread.join(0.2)
    except KeyboardInterrupt:
        _stop_everything()
    ended.result()


def _stop_everything() -> None:
    import multiprocessing

    for pid in filter(None, (child.pid for child in multiprocessing.active_children())):
        with suppress(OSError):
            os.kill(pid, _KILL)  # joblib's workers have no kill method
    show_cursor = "\x1b[?25h\n" if os.isatty(2) else ""
    os.write(2, f"{show_cursor}Stopped.\n".encode())
    sys.stderr = open(os.devnull, "w")  # noqa: SIM115  the other thread is about to see its workers die
    os._exit(_INTERRUPTED)
