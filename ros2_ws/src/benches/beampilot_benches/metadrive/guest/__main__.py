"""Answer the parent's calls until it closes the pipe, as it also does by dying."""

import importlib
import os
import sys
from multiprocessing.connection import Connection


def serve(pipe: Connection) -> None:
    module, name, arguments = pipe.recv()
    served = getattr(importlib.import_module(f"{__package__}.{module}"), name)(*arguments)
    pipe.send(None)
    while True:
        method, arguments = pipe.recv()
        pipe.send(getattr(served, method)(*arguments))


if __name__ == "__main__":
    try:
        serve(Connection(int(sys.argv[1])))
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        sys.stderr.flush()
        os._exit(1)  # MetaDrive's destructors would bury the cause under errors of their own
