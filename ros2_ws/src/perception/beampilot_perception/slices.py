"""Read where each head lies in a model's output."""

import base64
import io
import pickle

from beampilot_perception.sessions import Session

MAX_TABLE = 100_000  # characters; a real one has under 1,000


class _SlicesOnly(pickle._Unpickler):
    """The table is a pickle, and an unrestricted one could run any code.

    The unpickler in C allocates whatever a damaged index or length claims. The one in Python does
    so only for a bytearray, which no table holds.
    """

    dispatch = pickle._Unpickler.dispatch.copy()
    del dispatch[pickle.BYTEARRAY8[0]]

    def find_class(self, module: str, name: str) -> type[slice]:
        if (module, name) not in (("builtins", "slice"), ("__builtin__", "slice")):
            raise ValueError(f"it names {module}.{name}, not only slices")
        return slice


def read_slices(session: Session) -> dict[str, slice]:
    """Return each head's place in `outputs`, or raise a ValueError that says what is wrong."""
    if "outputs" not in session.outputs:
        raise ValueError(f"it has no output named outputs, only {', '.join(session.outputs)}")
    shape = session.outputs["outputs"].shape
    if len(shape) != 2 or not isinstance(shape[1], int):
        raise ValueError(f"its outputs are {shape}, not one row of a fixed length")
    if "output_slices" not in session.metadata:
        raise ValueError("its metadata has no output_slices to say where its heads are")
    return parse_slices(session.metadata["output_slices"], shape[1])


def parse_slices(text: str, length: int) -> dict[str, slice]:
    """Return the slices in base64 of a pickle, with bounds from 0 to `length`."""
    if len(text) > MAX_TABLE:
        raise ValueError(f"its output_slices are longer than the limit of {MAX_TABLE:,} characters")
    try:
        table = _SlicesOnly(io.BytesIO(base64.b64decode(text))).load()
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise ValueError(f"its output_slices cannot be read: {error}") from error
    if not isinstance(table, dict) or not all(isinstance(name, str) for name in table):
        raise ValueError("its output_slices are not a table of names")
    for name, part in table.items():
        if not isinstance(part, slice) or part.step not in (None, 1):
            raise ValueError(f"its {name!r} head is not a plain slice")
        for end in (part.start, part.stop):
            if end is not None and not (isinstance(end, int) and abs(end) <= length):
                raise ValueError(f"its {name!r} head does not lie within its {length} outputs")
    return {name: slice(*part.indices(length)[:2]) for name, part in table.items()}
