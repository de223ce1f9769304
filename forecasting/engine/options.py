"""The options of a model: dataclass fields that carry their own limits."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from numbers import Integral, Real
from typing import Any

from forecasting.engine.base import Refused


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()

    def parse(self, text: str) -> Any:
        """A value as typed on a command line. Unreadable text is left for `validate_value`."""
        if isinstance(self.default, bool):
            return {"true": True, "yes": True, "false": False, "no": False}.get(text.lower(), text)
        with suppress(ValueError):
            if self.limits:
                return type(self.default)(text)
        return text.lower() if self.choices else text

    def validate_value(self, value: Any) -> None:
        """Raise `Refused` unless `value` has the right type and lies within the choices or limits."""
        if self.choices and value not in self.choices:
            raise Refused("bad-choice", option=self.name, value=str(value), choices=", ".join(self.choices))
        if isinstance(self.default, bool) and not isinstance(value, bool):
            raise Refused("bad-choice", option=self.name, value=str(value), choices="true, false")
        if self.limits:
            is_integer, (minimum, maximum) = isinstance(self.default, int), self.limits
            is_number = isinstance(value, (int, Integral) if is_integer else (float, int, Real))
            if not is_number or isinstance(value, bool) or not minimum <= value <= maximum:
                code = "bad-whole-number" if is_integer else "bad-number"
                raise Refused(code, option=self.name, value=str(value), least=minimum, most=maximum)


def make_number_option(default: float, minimum: float, maximum: float) -> Any:
    """A number within limits. It is whole when its default is an `int`."""
    return field(default=default, metadata={"limits": (minimum, maximum)})


def make_choice_option(default: str, choices: Collection[str]) -> Any:
    """A dataclass field that takes one of `choices`."""
    return field(default=default, metadata={"choices": tuple(choices)})


@cache
def get_options(model: type) -> Mapping[str, Option]:
    """By name. A subclass that only changes a default keeps the limits that it inherits."""
    rules = {
        option.name: option.metadata
        for ancestor in reversed(model.__mro__)
        if is_dataclass(ancestor)
        for option in fields(ancestor)
        if option.metadata
    }
    return {f.name: Option(f.name, f.default, **rules.get(f.name, {})) for f in fields(model)}


def check_options(model: object) -> None:
    """Refuse the first option of a dataclass that is outside what its field allows."""
    kind: type = type(model)
    for name, option in get_options(kind).items():
        if (value := getattr(model, name)) is not option.default:
            option.validate_value(value)
