"""Validated YAML: an unknown key or a wrong value is named with its file and line."""

import difflib
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from kasr_cli.utils.errors import UserError, check_format
from kasr_cli.utils.files import read_text

Key = tuple[str, ...]
_MAX_BYTES, _MAX_VALUES, _DEEPEST = 10**6, 50_000, 30


class Settings(BaseModel):
    """A section of a config."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _empty_section_means_defaults(cls, values: object) -> object:
        return {} if values is None else values

    @field_validator("*", mode="before")
    @classmethod
    def _bool_is_no_number(cls, value: object, info: ValidationInfo) -> object:
        field = cls.model_fields[str(info.field_name)]
        if isinstance(value, bool) and field.annotation is not bool:
            raise ValueError("this is not a setting to turn on or off")
        return value


Schema = TypeVar("Schema", bound=Settings)


def _as_list(value: object) -> object:
    """Besides a YAML list, take one number, or `10,20,30` as on the command line."""
    if isinstance(value, str):
        return value.replace(",", " ").split()
    return [value] if isinstance(value, int | float) else value


Listed = BeforeValidator(_as_list)


def _sections(annotation: object) -> list[type[Settings]]:
    """The kinds of section that a field may hold."""
    kinds = get_args(annotation) or [annotation]
    return [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Settings)]


def _type_of(section: type[Settings]) -> str:
    return str(section.model_fields["type"].default)


def _chosen(kinds: list[type[Settings]], values: object) -> type[Settings]:
    if len(kinds) == 1 or not isinstance(values, dict) or "type" not in values:
        return kinds[0]
    for kind in kinds:
        if _type_of(kind) == values["type"]:
            return kind
    raise ValueError(f"type is one of {', '.join(map(_type_of, kinds))}, not {values['type']!r}")


def chosen_by_type(union: object) -> BeforeValidator:
    """For a section whose `type` key chooses among several kinds, by default the first."""

    def choose(values: object) -> object:
        if isinstance(values, Settings):
            return values
        return _chosen(_sections(union), values).model_validate(values)

    return BeforeValidator(choose)


def _count_values(node: yaml.Node, counts: dict[int, int], depth: int = 0) -> int:
    """With its aliases written out. Each node is visited once, so this is quick for any file."""
    if id(node) not in counts:
        if depth > _DEEPEST:
            raise ValueError(f"an alias holds itself, or sections are nested over {_DEEPEST} deep")
        inner = node.value if isinstance(node, yaml.CollectionNode) else ()
        parts = chain.from_iterable(inner) if isinstance(node, yaml.MappingNode) else inner
        counts[id(node)] = 1 + sum(_count_values(part, counts, depth + 1) for part in parts)
    if counts[id(node)] > _MAX_VALUES:
        raise ValueError(f"with its aliases written out, it has over {_MAX_VALUES:,} values")
    return counts[id(node)]


def _parse(text: str) -> tuple[Any, yaml.Node | None]:
    try:
        if root := yaml.compose(text, yaml.SafeLoader):
            _count_values(root, {})
        return yaml.safe_load(text), root
    except RecursionError:
        raise ValueError(f"sections are nested over {_DEEPEST} deep") from None


def read_yaml(path: Path) -> tuple[dict[str, Any], dict[Key, str]]:
    """A file's mapping, and for each key the place where it is written."""
    if path.stat().st_size > _MAX_BYTES:
        raise UserError(f"{path} is over the limit of 1 MB for a YAML file. Is it the right file?")
    try:
        values, root = _parse(read_text(path))
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"{path}{line}: this is not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"{path}: this is not valid YAML: {error}.") from None
    if not isinstance(values, dict):
        raise UserError(f"{path} holds no `key: value` settings. Start from a recipe's config.")
    places: dict[Key, str] = {}
    for key, line_number in _keys(root, ()):
        if len(key) > _DEEPEST:
            raise UserError(f"{path}:{line_number}: sections are nested over {_DEEPEST} deep.")
        if key in places:
            raise UserError(f"{path}:{line_number}: {'.'.join(key)} is set twice. Remove one.")
        places[key] = f"{path}:{line_number}"
    return values, places


def _keys(node: yaml.Node | None, parent: Key) -> Iterator[tuple[Key, int]]:
    if isinstance(node, yaml.MappingNode):
        for name, value in node.value:
            key = (*parent, str(name.value))
            yield key, name.start_mark.line + 1
            yield from _keys(value, key)


def load_settings(schema: type[Schema], path: Path, overrides: Sequence[str] = ()) -> Schema:
    """Read a config, apply `section.key=value` overrides, and validate the result."""
    values, places = read_yaml(path)
    for override in overrides:
        key = _override(values, override)
        places = {known: place for known, place in places.items() if known[: len(key)] != key}
        for depth in range(len(key)):
            places.setdefault(key[: depth + 1], f"--set {override}")
    return validate(schema, values, places, str(path))


def read_folder_description(
    schema: type[Schema], folder: Path, name: str, version: int, what: str, made_by: str
) -> Schema:
    """Read the file in which one of kasr's own folders states its format version."""
    if not (path := folder / name).is_file():
        if (folder / "model" / name).is_file():
            raise UserError(f"{folder} is an experiment. Its model is {folder / 'model'}.")
        problem = f"is no {what}: it lacks {name}" if folder.exists() else "is missing"
        raise UserError(f"{folder} {problem}. {made_by}")
    values, places = read_yaml(path)
    check_format(path, values.get("format"), version)
    return validate(schema, values, places, str(path))


def _override(values: dict[str, Any], override: str) -> Key:
    name, equals, text = override.partition("=")
    if not equals:
        raise UserError(f"--set {override}: write it as key=value, such as training.epochs=10.")
    *sections, last = key = tuple(name.strip().split("."))
    for section in sections:
        # A copy, since through a YAML anchor other sections may be this very one.
        values[section] = dict(values[section]) if isinstance(values.get(section), dict) else {}
        values = values[section]
    try:
        values[last] = _parse(text)[0]
    except (yaml.YAMLError, ValueError):
        raise UserError(f"--set {override}: {text!r} is not a YAML value.") from None
    return key


def validate(
    schema: type[Schema], values: dict[str, Any], places: dict[Key, str], origin: str
) -> Schema:
    try:
        return schema.model_validate(values)
    except ValidationError as failure:
        # A mistyped key often causes the other complaints, so it goes first.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    key = tuple(part for part in error["loc"] if isinstance(part, str) and "[" not in part)
    name = ".".join(key)
    if error["type"] == "extra_forbidden":
        problem = f"unknown key {name}. {_suggest(schema, values, key)}"
    elif error["type"] == "value_error":
        problem = f"{name}{': ' if name else ''}{error['msg'].removeprefix('Value error, ')}."
    elif error["type"] == "missing":
        problem = f"{name} is missing."
    elif error["type"] == "model_type":
        problem = f"{name} is a section of `key: value` settings, not {error['input']!r}."
    else:
        problem = f"{name}: {error['msg'].lower()}, not {error['input']!r}."
    raise UserError(f"{places.get(key, origin)}: {problem}")


def _known_keys(schema: type[Settings], parent: Key = ()) -> Iterator[Key]:
    for name, field in schema.model_fields.items():
        yield (*parent, name)
        for kind in _sections(field.annotation):
            yield from _known_keys(kind, (*parent, name))


def _suggest(schema: type[Settings], values: dict[str, Any], key: Key) -> str:
    section, kinds = schema, [schema]
    for name in key[:-1]:
        kinds, values = _sections(section.model_fields[name].annotation), values[name]
        section = _chosen(kinds, values)
    if owners := [_type_of(kind) for kind in kinds if key[-1] in kind.model_fields]:
        return f"It is for {'.'.join(key[:-1])}.type {' or '.join(owners)}."
    siblings = list(section.model_fields)
    close = [(*key[:-1], name) for name in difflib.get_close_matches(key[-1], siblings, 1, 0.7)]
    elsewhere = dict.fromkeys(other for other in _known_keys(schema) if other[-1] == key[-1])
    if meant := close or list(elsewhere):
        return f"Did you mean {' or '.join('.'.join(other) for other in meant)}?"
    return f"The keys there are {', '.join(siblings)}."


def flatten(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under their dotted names."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = value
    return flat
