"""Parse YAML 1.2, in which `1e3` is a number and a repeated key is an error, within limits."""

import itertools
import re
from typing import Any, ClassVar

import yaml

from beampilot_core.errors import MAX_SHOWN, InputError

MAX_VALUES, MAX_DEPTH = 200_000, 32  # with the aliases written out
MAX_DIGITS = 100  # of a whole number; a far longer one fits no float, and cannot be printed
UNREADABLE = "\N{REPLACEMENT CHARACTER}"
_TOO_MANY = f"holds more than the limit of {MAX_VALUES:,} values"
_TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH}"
_ESCAPES = "\\ is an escape in double quotes, so put a Windows path in single quotes"
_TAG = "tag:yaml.org,2002:"
# What a scalar without quotes is, if not text. PyYAML's own patterns are those of YAML 1.1.
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9][0-9_]*|0o[0-7]+|0x[0-9a-fA-F]+",
    "float": r"[-+]?((\.[0-9]+|[0-9][0-9_]*(\.[0-9_]*)?)([eE][-+]?[0-9]+)?|\.(inf|Inf|INF))"
    r"|\.(nan|NaN|NAN)",
    "merge": r"<<",
}


class _Loader(yaml.CSafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        None: [(_TAG + kind, re.compile(f"(?:{text})$")) for kind, text in _SCALARS.items()]
    }

    def whole_number(self, node: yaml.ScalarNode) -> int:
        digits = self.construct_scalar(node).replace("_", "")
        return int(digits, 0 if digits.startswith(("0o", "0x")) else 10)  # 010 is ten


_Loader.add_constructor(_TAG + "int", _Loader.whole_number)


def parse_yaml(text: str, source: object) -> object:
    """Return what the text holds, or raise an `InputError` that names `source`."""
    try:
        _check_size(text, source)
        if (root := (loader := _Loader(text)).get_single_node()) is None:
            return None
        _check_nodes(root, source)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # newer libyamls look ahead to their own limit
            raise InputError(f"{source} {_TOO_DEEP}") from error
        raise InputError(f"{source}, {_explain(error, text)}") from error
    # PyYAML lets the errors of its own conversions through, as for `!!bool x` or `!!timestamp x`.
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise InputError(f"{source} is not YAML: {one_line(error)}") from error


def one_line(problem: object) -> str:
    return str(problem).partition("\n")[0][:200]


def _explain(error: yaml.MarkedYAMLError, text: str) -> str:
    line, problem = error.problem_mark.line if error.problem_mark else 0, one_line(error.problem)
    written = "".join(text.splitlines()[line : line + 1])
    if re.match(r" *\t", written):
        problem = "indent with spaces, not with a tab"
    elif error.context == "while parsing a quoted scalar":  # its words for a bad escape
        problem = _ESCAPES
    elif error.context:  # an open quote or bracket is noticed only lines later
        began = error.context_mark.line if error.context_mark else line
        place = f" on line {began + 1}" if began != line else ""
        problem = f"{one_line(error.context)}{place}, {problem}"
    return f"line {line + 1}: {problem}"


def _check_size(text: str, source: object) -> None:
    """Stop reading at a limit. Composing would overflow the C stack on deep nesting."""
    depth, count = 0, -1  # the whole is not one of its own values
    for event in yaml.parse(text, _Loader):
        count += isinstance(event, yaml.NodeEvent)
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if count > MAX_VALUES or depth > MAX_DEPTH + 1:
            raise InputError(f"{source} {_TOO_MANY if count > MAX_VALUES else _TOO_DEEP}")


def _check_nodes(root: yaml.Node, source: object) -> None:
    """Look before anything is built, since a few lines of aliases can stand for billions."""
    waiting, count = [(root, 0)], 0
    while waiting:
        node, depth = waiting.pop()
        if depth > MAX_DEPTH:
            raise InputError(f"{source} {_TOO_DEEP}")
        if isinstance(node, yaml.ScalarNode):
            _check_scalar(node)
            continue
        inner = node.value
        if isinstance(node, yaml.MappingNode):
            _check_keys(node)
            inner = [*itertools.chain(*inner)]
        if (count := count + len(inner)) > MAX_VALUES:
            raise InputError(f"{source} {_TOO_MANY}")
        waiting += [(each, depth + 1) for each in reversed(inner)]


def _check_keys(mapping: yaml.MappingNode) -> None:
    seen = set()
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                raise _fault(key, f"the key {key.value[:MAX_SHOWN]!r} is repeated")
            seen.add(key.value)


def _check_scalar(node: yaml.ScalarNode) -> None:
    if UNREADABLE in node.value:
        raise _fault(node, "this is not UTF-8, so save the file as UTF-8")
    drive = node.style == '"' and re.match(r"[A-Za-z]:", node.value)
    if "\0" in node.value or (drive and not node.value.isprintable()):  # "C:\temp" holds a tab
        raise _fault(node, _ESCAPES)
    if len(node.value) > MAX_DIGITS and node.tag == _TAG + "int":
        raise _fault(node, f"a number has more than the limit of {MAX_DIGITS} digits")


def _fault(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
