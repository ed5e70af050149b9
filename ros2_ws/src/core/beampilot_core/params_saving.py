"""Write changes back into a ROS parameter file. It takes ruamel.yaml to keep the comments."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError

from beampilot_core.errors import InputError
from beampilot_core.files import read_text, write_atomically
from beampilot_core.params_file import EVERY_NODE, PARAMETERS, sections
from beampilot_core.yaml_text import UNREADABLE, one_line, parse_yaml


def save_settings(path: Path, changes: Mapping[tuple[str, str], object]) -> None:
    """Write values, keyed by node and name. The file keeps all else that it holds, and comments."""
    yaml, text = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 10_000
    try:
        path = path.resolve()  # a link stays a link
        contents, old = CommentedMap(), read_text(path) if path.exists() else ""
        if UNREADABLE in old:
            raise InputError(f"saving would garble the comments of {path}: save it as UTF-8 first")
        if parse_yaml(old, path) is not None:  # which refuses a damaged file
            contents = yaml.load(old)
        else:  # ruamel forgets the comments of a file that has nothing else
            lines = old.splitlines()
            text.writelines(f"{line}\n" for line in lines if line.lstrip().startswith("#"))
        for (node, name), value in changes.items():
            _deciding_section(contents, node, name)[name] = value
        yaml.dump(contents, text)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        mode = path.stat().st_mode
        write_atomically(path, text.getvalue().replace("\r", ""))
        path.chmod(mode)
    except OSError as error:
        raise InputError(f"cannot save to {path}: {error.strerror}") from error
    except (YAMLError, ValueError) as error:  # ruamel reads less than we do
        raise InputError(f"cannot save to {path}: {one_line(error)}") from error


def _deciding_section(contents: CommentedMap, node: str, name: str) -> Any:
    """Return a section that is the node's alone, and that nothing later overrides."""
    found, chosen = list(sections(contents)), None
    for owner, values in found:
        shared = values.anchor.value or sum(values is other for _, other in found) > 1
        if owner == node and not shared:
            chosen = values if chosen is None or name in values else chosen
        elif owner in (node, EVERY_NODE) and name in values:
            chosen = None
    if chosen is None:
        key = node
        while key in contents:  # ROS reads each of these as the same node
            key = f"/{EVERY_NODE}/{key.lstrip('/')}"
        chosen = CommentedMap()
        contents[key] = CommentedMap({PARAMETERS: chosen})
    return chosen
