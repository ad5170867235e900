"""From what a user gave to a plugin's inputs, with errors that name the field."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from downwind_models.errors import InputError
from downwind_models.plugin import InputFile, Inputs, Plugin, Resolver

_MAX_ERRORS = 50


class InvalidInputs(InputError):
    """`problems` has a message for each wrong field, such as "wind.speed_ms" or "drivers.2"."""

    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__("\n".join(f"{field}: {message}" for field, message in problems.items()))
        self.problems = problems


def on_disk(given: object) -> InputFile:
    """The resolver for a user at their own machine. A server must never use it on a client's values."""
    if not isinstance(given, str | Path):
        raise InputError("Input should be the path of a file")
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (pathlib raises on a name like ~$book.xlsx)
    if not os.path.isfile(path):  # noqa: PTH113 (pathlib raises on a name that is too long)
        raise InputError(f"There is no file {str(given)[:200]!r}")
    return InputFile(path.absolute(), path.name)


def validate_inputs(plugin: Plugin, given: Mapping[str, object], resolver: Resolver) -> Inputs:
    """Reads no file, and imports nothing of the plugin's computation."""
    try:
        return plugin.inputs.model_validate(given, context=resolver)
    except ValidationError as error:
        errors = error.errors()[:_MAX_ERRORS]
    located = [(*_locate(each, given), _message(each, plugin)) for each in errors]
    # Of a union's objects, the one with the fewest errors is the one that the user meant.
    counts = Counter(member for field, member, _ in located if member and field != member[0])
    # One that fails only its own validator has no wrong field at all.
    for each, (field, member, _) in zip(errors, located, strict=True):
        if member and field == member[0] and each["type"] == "value_error" and "function-after" in member[1]:
            counts[member] = 0
    problems: dict[str, dict[str, None]] = {}
    for field, member, message in located:
        rivals = [count for (union, _), count in counts.items() if member and union == member[0]]
        if not (member and rivals) or counts[member] == min(rivals):
            problems.setdefault(field, {})[message] = None
    raise InvalidInputs({field: "; or: ".join(messages) for field, messages in problems.items()})


def input_files(value: object) -> Iterator[InputFile]:
    """Every file in validated inputs, however deep in lists, objects and unions."""
    if isinstance(value, InputFile):
        yield value
    elif isinstance(value, BaseModel | Mapping):
        yield from input_files(list(dict(value).values()))
    elif isinstance(value, list | tuple | set | frozenset):
        for each in value:
            yield from input_files(each)


def choices(wrong: str, names: list[str]) -> str:
    nearest = get_close_matches(wrong.lower()[:100], names, n=1)
    return f"Did you mean {nearest[0]}?" if nearest else f"Choose from {', '.join(names)}."


def _locate(error: ErrorDetails, given: Any) -> tuple[str, tuple[str, str] | None]:
    """The field, and if it lies in a union, that union's field and the member that was tried."""
    steps: list[str] = []
    member = None
    location: tuple[Any, ...] = error["loc"]
    for at, step in enumerate(location, 1):
        if (isinstance(given, Mapping) and step in given) or (
            isinstance(given, list) and isinstance(step, int) and step < len(given)
        ):
            steps.append(str(step)[:100])
            given = given[step]
        elif error["type"] == "missing" and at == len(location):
            steps.append(str(step))
        elif member is None:
            member = ".".join(steps), str(step)
    return ".".join(steps) or "inputs", member


def _message(error: ErrorDetails, plugin: Plugin) -> str:
    if error["type"] == "extra_forbidden" and len(error["loc"]) == 1:
        names = list(plugin.inputs.model_fields)
        return f"{plugin.id} has no such input. {choices(str(error['loc'][0]), names)}"
    return error["msg"].removeprefix("Value error, ")
