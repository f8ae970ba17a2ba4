"""Checks a request against the parameter types of its vendor's SDK, which are TypedDicts."""

import collections.abc
import functools
import types
from typing import Literal, Required, Union, get_args, get_origin

from anthropic.types.message_create_params import MessageCreateParamsStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from typing_extensions import get_type_hints, is_typeddict

PARAMETERS = {
    "anthropic": MessageCreateParamsStreaming,
    "openai": CompletionCreateParamsStreaming,
    "responses": ResponseCreateParamsStreaming,
}


@functools.cache
def fields_of(kind):
    """Their types, and the names of those that are required."""
    marked = get_type_hints(kind, include_extras=True)
    return get_type_hints(kind), {name for name in marked if get_origin(marked[name]) is Required}


def fits(value, kind):
    """No field is unknown, missing or of another type."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, types.UnionType):
        return any(fits(value, one) for one in arguments)
    if origin is Literal:
        return value in arguments
    if origin in (list, collections.abc.Iterable):
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    if not is_typeddict(kind):
        return isinstance(value, origin or kind)
    fields, required = fields_of(kind)
    return (
        isinstance(value, dict)
        and required <= set(value) <= set(fields)
        and all(fits(value[name], fields[name]) for name in value)
    )


def assert_typed_as_the_sdk_says(requests):
    for request in requests:
        assert fits(request.body, PARAMETERS[request.provider]), request.body
