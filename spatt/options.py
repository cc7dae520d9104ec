"""Options are frozen dataclasses. A field is declared once, and is then a keyword of the API, an option of the
command line, and a line of the help of both. Values are cast and checked when the object is made."""

import inspect
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from numbers import Integral, Real
from types import UnionType
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

import numpy as np

from spatt.errors import LimitError, UsageError, WrongType

Item = TypeVar("Item")
Part = TypeVar("Part", bound="Options")

_DESCRIPTIONS = {bool: "True or False", int: "a whole number", float: "a number", str: "text", range: "a range"}


class Several(Generic[Item]):
    """The type of an option that takes one value or many, and holds them as a sequence."""

    if TYPE_CHECKING:

        def __get__(self, options: object, owner: object) -> Sequence[Item]: ...
        def __set__(self, options: object, value: Item | Iterable[Item] | None) -> None: ...


class Field(NamedTuple):
    default: Any
    help: str
    flags: str = ""  # messages use the first; by default, the field's name
    metavar: str | None = None
    least: float | None = None
    most: float = 10**15  # holds if there is a `least`; a float is exact up to here
    writes: bool = False  # a path that is an output, not an input
    kw_only: bool = True
    type: Any = None  # its annotation


def option(default: object, help: str, flags: str = "", metavar: str | None = None, **more: Any) -> Any:
    return Field(default, help, flags, metavar, **more)


def argument(*, kw_only: Literal[False], default: object, help: str, metavar: str | None = None) -> Any:
    """A field that needs no keyword. Type checkers read that from the call."""
    return Field(default, help, metavar=metavar, kw_only=kw_only)


if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:  # Python 3.10 lacks it, and only type checkers read it

    def dataclass_transform(**_):
        return lambda cls: cls


# mypy is not told that they are frozen, as it would then take an inherited `Several` for what may be passed to it.
@dataclass_transform(kw_only_default=True, field_specifiers=(argument,))
class Options:
    """Subclasses are written as dataclasses are, but `dataclass` would add 6 ms to every start. None is the default."""

    fields: ClassVar[dict[str, Field]] = {}  # group by group as the bases are listed, and then the class's own

    def __init_subclass__(cls) -> None:
        cls.fields = {name: field for base in cls.__bases__ for name, field in vars(base)["fields"].items()}
        for name, kind in inspect.get_annotations(cls).items():
            field = vars(cls)[name]
            cls.fields[name] = field._replace(type=kind, flags=field.flags or "--" + name.replace("_", "-"))
            setattr(cls, name, field.default)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"options are frozen; take a `part` with another {name}")

    def __init__(self, /, *positional: object, **keywords: object) -> None:
        names = [name for name, field in self.fields.items() if not field.kw_only]
        if len(positional) > len(names) or keywords.keys() & names[: len(positional)]:
            raise TypeError(f"the only arguments without a keyword are {', '.join(names) or 'none'}, each given once")
        for name, value in [*zip(names, positional, strict=False), *keywords.items()]:
            if name not in self.fields:
                raise TypeError(f"unexpected option {name!r}")
            if value is not None:
                vars(self)[name] = self._checked(name, value)
        self.check()

    def check(self) -> None:
        """Refuse the values that their types and ranges let through."""

    def part(self, group: type[Part], **changes: object) -> Part:
        """These options as another group, with its defaults for the fields that they lack."""
        part = object.__new__(group)
        vars(part).update({name: value for name, value in vars(self).items() if name in group.fields}, **changes)
        return part

    def is_typed(self, name: str) -> bool:
        """Whether it was given, even if with its default."""
        return name in vars(self)

    def named(self) -> dict[str, Any]:
        """The options that do not have their default."""
        values = vars(self).items()
        return {
            name: each for name, each in values if isinstance(each, np.ndarray) or each != self.fields[name].default
        }

    def paths(self, written: bool) -> list[Any]:
        """The values of the options that name outputs, or of those that name inputs."""
        named = self.named().items()
        values = [value for name, value in named if self.fields[name].writes == written and self.takes_paths(name)]
        return [path for value in values for path in (value if type(value) is tuple else [value])]

    @classmethod
    def kinds(cls, name: str) -> tuple[tuple[Any, ...], bool]:
        """The types and the words that an option takes, and whether it takes several."""
        kinds = alternatives(cls.fields[name].type)
        return (alternatives(get_args(kinds[0])[0]), True) if get_origin(kinds[0]) is Several else (kinds, False)

    @classmethod
    def takes_paths(cls, name: str) -> bool:
        return os.PathLike[str] in cls.kinds(name)[0]

    @classmethod
    def flag(cls, name: str) -> str:
        return cls.fields[name].flags.split()[0]

    def _checked(self, name: str, value: Any) -> object:
        field = self.fields[name]
        try:
            value = _cast(value, field.type)
        except WrongType:
            raise WrongType(f"{name} takes {described(field.type)}, not {value!r:.60}") from None
        numbers = [*value[:1], *value[-1:]] if isinstance(value, range) else value if type(value) is tuple else [value]
        for number in (each for each in numbers if field.least is not None and not isinstance(each, str)):
            if not number >= field.least:
                raise UsageError(f"{self.flag(name)} must be {field.least} or more")
            if number > field.most:
                raise LimitError(f"{self.flag(name)} must be from {field.least} to its limit of {field.most:,}")
        return value


def alternatives(kind: Any) -> tuple[Any, ...]:
    """The members of a union but None, with each choice of a `Literal` as itself."""
    if get_origin(kind) in (Union, UnionType):
        return tuple(each for member in get_args(kind) for each in alternatives(member))
    return () if kind is type(None) else get_args(kind) if get_origin(kind) is Literal else (kind,)


def described(kind: Any) -> str:
    choices = [repr(each) for each in alternatives(kind) if isinstance(each, str)]
    others = [
        f"{described(get_args(each)[0])}, or several"
        if get_origin(each) is Several
        else _DESCRIPTIONS.get(each) or f"a {each.__name__}"
        for each in alternatives(kind)
        if not isinstance(each, str)
    ]
    return " or ".join([*others, f"one of {', '.join(choices)}"] if choices[1:] else others + choices)


def _cast(value: Any, kind: Any) -> Any:
    is_truth = isinstance(value, bool | np.bool_)
    for member in alternatives(kind):
        if isinstance(member, str):
            if isinstance(value, str) and value == member:
                return member
        elif member in (bool, int, float):
            if is_truth if member is bool else not is_truth and isinstance(value, Integral if member is int else Real):
                return member(value)
        elif get_origin(member) is Several:
            (item,) = get_args(member)
            with suppress(WrongType):
                return (_cast(value, item),)
            if isinstance(value, Iterable) and not isinstance(value, str | bytes):
                return (
                    value
                    if isinstance(value, range) and int in alternatives(item)
                    else tuple(_cast(one, item) for one in value)
                )
        elif isinstance(value, get_origin(member) or member):
            return value
    raise WrongType
