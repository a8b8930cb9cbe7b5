"""How a tool is defined: a function, its docstring, and a model of its arguments."""

import inspect
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import mcp_types
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from vlk.db.engine import Engine
from vlk.model import Scope, VlkError
from vlk.server.background import Background
from vlk.text.quote import encodable, inline

MOST_ROWS = 500

Effect = Literal["reads", "adds", "alters"]  # to alter is to withdraw, replace or erase what is there


def _no_truth_value(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


# Both take a number, or a string that holds one.
Integer = Annotated[int, BeforeValidator(_no_truth_value)]
Id = Annotated[int, Field(ge=1, lt=2**63), BeforeValidator(_no_truth_value)]
Limit = Annotated[Integer, Field(ge=1)]
# Tool output may hold NULs and halves of characters, and is no less worth recording for that.
Text = Annotated[str, BeforeValidator(lambda value: encodable(value) if isinstance(value, str) else value)]
# A number is a reference too.
RefText = Annotated[Text, BeforeValidator(lambda value: str(value) if type(value) is int else value)]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, allow_inf_nan=False)

    session_id: str = ""


@dataclass(frozen=True)
class Caller:
    """Who is calling, and what a tool works with."""

    engine: Engine
    scope: Scope
    background: Background
    client: str = ""  # tells apart the clients of one HTTP server


Handler = Callable[[Caller, Any], Awaitable[str]]


@dataclass(frozen=True)
class Tool:
    run: Handler
    arguments: type[Arguments]
    effect: Effect

    @property
    def name(self) -> str:
        return self.run.__name__

    def listing(self) -> mcp_types.Tool:
        if self.effect == "reads":
            hints = mcp_types.ToolAnnotations(read_only_hint=True)
        else:
            hints = mcp_types.ToolAnnotations(destructive_hint=self.effect == "alters", open_world_hint=False)
        description = " ".join((self.run.__doc__ or "").split())
        schema = _lean(self.arguments.model_json_schema())
        return mcp_types.Tool(name=self.name, description=description, input_schema=schema, annotations=hints)

    def parse(self, given: dict[str, Any]) -> Arguments:
        try:
            return self.arguments.model_validate({name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            faults = [
                f"{inline('.'.join(map(str, fault['loc'])), 60) or 'arguments'}: "
                + (
                    "unknown argument"
                    if fault["type"] == "extra_forbidden"
                    else fault["msg"].removeprefix("Value error, ")
                )
                for fault in error.errors()[:5]
            ]
            names = [name + "?" * (not field.is_required()) for name, field in self.arguments.model_fields.items()]
            raise VlkError(f"{'; '.join(faults)}. Call {self.name} again with: {', '.join(names)}.") from None


def tool(effect: Effect) -> Callable[[Handler], Tool]:
    """Make a tool of `async def name(call: Caller, given: SomeArguments) -> str`. Its docstring is its description."""

    def make(run: Handler) -> Tool:
        return Tool(run, list(inspect.signature(run).parameters.values())[1].annotation, effect)

    return make


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _lean(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema without what a model would pay for and not need. Hooks add keys, so it forbids none."""
    if options := schema.get("anyOf"):
        schema = next(option for option in options if option.get("type") != "null") | schema
    lean: dict[str, Any] = {key: schema[key] for key in ("type", "description", "enum", "required") if key in schema}
    if schema.get("default") not in (None, "", [], {}, False):
        lean["default"] = schema["default"]
    if "items" in schema:
        lean["items"] = _lean(schema["items"])
    if "properties" in schema:
        lean["properties"] = {name: _lean(part) for name, part in schema["properties"].items()}
    return lean
