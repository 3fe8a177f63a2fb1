"""Reads settings files, as people write them, into msgspec Structs.

Every refusal names the key and the cause. A Struct checks how its fields fit together in
`__post_init__` and raises `SettingError`.
"""

import difflib
import math
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NewType, TypeVar, Union, cast, get_args, get_origin

import msgspec

from rfduel.core.errors import InputError
from rfduel.core.paths import typed_path
from rfduel.core.toml_errors import DECIMAL_POINT, explain_syntax, find_decimal_comma

MAX_FILE_BYTES = 16 * 2**20  # holds the largest scenario that the other limits allow
MAX_MAGNITUDE = 1e100  # leaves room to square and sum in float64

Name = NewType("Name", str)
"""A word whose letter case does not matter."""
FilePath = NewType("FilePath", str)
"""A path, which a file gives relative to its own folder."""
Positive = Annotated[float, msgspec.Meta(gt=0)]
NonNegative = Annotated[float, msgspec.Meta(ge=0)]
Probability = Annotated[float, msgspec.Meta(ge=0, le=1)]

T = TypeVar("T")
_LIST_OF_NUMBERS = re.compile(r"\[\n((?: +[-+.\w]+,\n)+) *\]")


class Settings(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Base of every table in a settings file."""


class SettingError(InputError):
    """One setting is wrong. `key` is relative to the table that raises it."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(key, cause)
        self.key, self.cause = key, cause

    def __str__(self) -> str:
        return f"{self.key}: {self.cause}" if self.key else self.cause


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a refusal: the nearest known word, or else all of them.

    >>> suggest("slot", ["seed", "slots"])
    "did you mean 'slots'?"
    """
    choices = list(known)
    nearest = difflib.get_close_matches(word.lower(), choices, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"


def read_limited(path: Path) -> bytes:
    """The content of a settings file, refused at once if it is too large."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    return content


def read_toml(path: Path) -> dict[str, Any]:
    """The tables of a UTF-8 TOML file, with or without a byte-order mark."""
    content = read_limited(path)
    try:
        text = content.decode("utf-8-sig")
        tables = tomllib.loads(text)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{path}: lists are nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{path}: {explain_syntax(error, text)}") from None
    if doubt := find_decimal_comma(text):
        raise InputError(f"{path}: {doubt}")
    return tables


def read_settings(tables: Mapping[str, Any], kind: type[T], folder: Path = Path()) -> T:
    """Check `tables` and convert them to `kind`. Relative paths start at `folder`."""
    return cast(T, _read(tables, kind, "", folder))


def to_toml(settings: msgspec.Struct) -> str:
    """TOML that reads back as `settings`."""
    import tomli_w

    # tomli_w gives each number a line of its own, which leaves a matrix or a pattern unreadable.
    return _LIST_OF_NUMBERS.sub(
        lambda found: f"[{' '.join(found[1].split())[:-1]}]", tomli_w.dumps(to_tables(settings))
    )


def to_tables(settings: msgspec.Struct) -> dict[str, Any]:
    """Plain tables that read back as `settings`. Unset keys are left out, since TOML has no null."""
    return cast(dict[str, Any], _without_nulls(msgspec.to_builtins(settings)))


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_without_nulls(item) for item in value]
    return value


def _read(value: Any, annotation: Any, key: str, folder: Path) -> Any:
    if hasattr(value, "tolist"):  # numpy values, from the Python API
        value = value.tolist()
    kind, *limits = get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        if value is None and NoneType in arguments:
            return None
        fitting = (option for option in arguments if _shape_of_type(option) is _shape_of_value(value))
        return _read(value, next(fitting, arguments[0]), key, folder)
    shape = _shape_of_type(kind)
    if kind is Any:
        return value
    if shape is not _shape_of_value(value):
        comma = shape is float and isinstance(value, str) and re.fullmatch(r"[-+]?\d+(,\d+)+", value)
        hint = f"; {DECIMAL_POINT}" if comma else ""
        raise SettingError(key, f"expected {_SHAPE_WORDS[shape]}, got {_shown(value)}{hint}")
    if shape is list:
        _check_length(len(value), limits, key)
        return [_read(item, arguments[0], f"{key}[{index}]", folder) for index, item in enumerate(value)]
    if origin is dict:
        items = {}
        for written, item in value.items():
            if (name := _read(written, arguments[0], key, folder)) in items:
                raise SettingError(_join(key, name), "given twice, in different letter case")
            items[name] = _read(item, arguments[1], _join(key, written), folder)
        return items
    if shape is dict:
        return _read_struct(value, kind, key, folder)
    if origin is Literal:
        word = value.strip().lower() if isinstance(value, str) else value
        if word not in arguments:
            raise SettingError(key, f"unknown value {value!r}; {suggest(str(value), map(str, arguments))}")
        return arguments[arguments.index(word)]
    if kind is Name:
        return value.strip().lower()
    if kind is FilePath:
        return str((folder / typed_path(value.replace("\\", "/"))).absolute())
    if shape is str:
        return value
    number = _read_number(value, kind, key)
    _check_range(number, limits, key)
    return number


def _read_struct(table: Mapping[str, Any], kind: type[msgspec.Struct], key: str, folder: Path) -> Any:
    fields = {field.name: field for field in msgspec.structs.fields(kind)}
    values = {}
    for written, value in table.items():
        name = str(written).lower()
        if name not in fields:
            raise SettingError(_join(key, written), f"unknown key; {_suggest_key(name, fields)}")
        if name in values:
            raise SettingError(_join(key, name), "given twice, in different letter case")
        values[name] = _read(value, fields[name].type, _join(key, name), folder)
    for name, field in fields.items():
        if field.required and name not in values:
            raise SettingError(_join(key, name), "missing")
    try:
        return kind(**values)
    except SettingError as error:
        raise SettingError(_join(key, error.key), error.cause) from None


def _suggest_key(name: str, fields: Mapping[str, msgspec.structs.FieldInfo]) -> str:
    if name in ("game", "slots", "seed") and name not in fields:
        return "it belongs at the top of the file, above the first [table]"
    for table, field in fields.items():
        if name in getattr(field.type, "__struct_fields__", ()):
            return f"did you mean '{table}.{name}'?"
    return suggest(name, fields)


def _read_number(value: Any, kind: type, key: str) -> float | int | bool:
    if not abs(value) <= MAX_MAGNITUDE:
        finite = isinstance(value, int) or math.isfinite(value)
        raise SettingError(
            key, f"must be within ±{MAX_MAGNITUDE:g}" if finite else f"must be finite, got {value}"
        )
    if kind is bool:
        if value not in (0, 1):
            raise SettingError(key, f"expected true or false (1 or 0), got {value}")
        return bool(value)
    if isinstance(value, bool):
        raise SettingError(key, f"expected a number, got {str(value).lower()}")
    if kind is int and value != int(value):
        raise SettingError(key, f"expected a whole number, got {value}")
    return int(value) if kind is int else float(value)


def _check_range(number: float, limits: list[msgspec.Meta], key: str) -> None:
    for limit in limits:
        for bound, words, holds in (
            (limit.gt, "above", limit.gt is None or number > limit.gt),
            (limit.ge, "at least", limit.ge is None or number >= limit.ge),
            (limit.lt, "below", limit.lt is None or number < limit.lt),
            (limit.le, "at most", limit.le is None or number <= limit.le),
        ):
            if not holds:
                raise SettingError(key, f"must be {words} {bound:,}, got {number:,}")


def _check_length(length: int, limits: list[msgspec.Meta], key: str) -> None:
    for limit in limits:
        if limit.min_length is not None and length < limit.min_length:
            raise SettingError(key, f"needs at least {limit.min_length} entries, got {length}")
        if limit.max_length is not None and length > limit.max_length:
            raise SettingError(key, f"takes at most {limit.max_length:,} entries, got {length:,}")


_SHAPE_WORDS: dict[type, str] = {
    dict: "a table",
    list: "a list in [brackets]",
    str: "text in quotes",
    float: "a number",
}


def _shape_of_type(annotation: Any) -> type:
    origin = get_origin(annotation)
    if origin is Annotated:
        return _shape_of_type(get_args(annotation)[0])
    if origin is Literal:
        return _shape_of_value(get_args(annotation)[0])
    if origin in (list, dict):
        return cast(type, origin)
    if annotation in (str, Name, FilePath):
        return str
    if annotation in (bool, int, float):
        return float
    return dict if hasattr(annotation, "__struct_fields__") else NoneType


def _shape_of_value(value: Any) -> type:
    for shape, kinds in ((float, int | float), (str, str), (list, list | tuple), (dict, Mapping)):
        if isinstance(value, kinds):
            return shape
    return object


def _shown(value: Any) -> str:
    return "a table" if isinstance(value, Mapping) else f"{value!r:.60}"


def _join(table: str, key: str) -> str:
    return ".".join(part for part in (table, key) if part)
