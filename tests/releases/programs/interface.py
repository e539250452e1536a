"""Prints what release 0.1.0 offers a program: names with their arguments, traits and flags.

The names are those in every `__all__`, and the errors. For the documented classes they also include
the public members, and all the package's types that those take and return.
"""

import argparse
import importlib
import inspect
import json
import pkgutil
import typing

from traitlets.config import Configurable

import jupyter_chat_store
from jupyter_chat_store import cli, errors, kernel, queries, records
from jupyter_chat_store.store import ChatStore

PACKAGE = jupyter_chat_store.__name__
# The record whose fields a function takes as `**fields` or `**query`, by the function's name.
KEYWORDS = {
    "ChatStore.list_conversations": queries.ConversationQuery,
    "ChatStore.list_messages": queries.MessageQuery,
    "ChatStore.search": queries.SearchQuery,
    "ChatStore.usage": queries.UsageQuery,
    **dict.fromkeys(("_Store.create", "_Chat.update"), records.Conversation),
    **dict.fromkeys(("_Chat.add", "_Chat.edit", "_Chat.record"), records.Message),
    **dict.fromkeys(("Chat.stream", "AsyncChat.stream"), records.Message),
}
names, traits, followed = {}, {}, set()


def is_ours(value):
    return getattr(value, "__module__", "").startswith(PACKAGE)


def arguments_of(value):
    """Each argument's name, kind and whether it is required. None for what can't be called."""
    try:
        parameters = inspect.signature(value).parameters
    except (TypeError, ValueError):
        return None
    found = [(name, p.kind.name, p.default is p.empty) for name, p in parameters.items()]
    if record := KEYWORDS.get(getattr(value, "__qualname__", None)):
        hints = typing.get_type_hints(record, include_extras=True)
        writable = (name for name, hint in hints.items() if "readOnly" not in str(hint))
        found += [(name, "KEYWORD_ONLY", False) for name in writable if name not in parameters]
    return found


def follow(value):
    """Note a type, its public members, and the types that its annotations lead to."""
    for inner in typing.get_args(value):
        follow(inner)
    is_definition = inspect.isclass(value) or inspect.isfunction(value)
    if not is_definition or not is_ours(value) or value in followed:
        return
    followed.add(value)
    for hint in typing.get_type_hints(value).values():
        follow(hint)
    if inspect.isclass(value):
        path = f"{value.__module__}:{value.__name__}"
        names[path] = arguments_of(value)
        own = {name for base in value.__mro__ if is_ours(base) for name in vars(base)}
        for name in sorted(name for name in own if not name.startswith("_")):
            names[f"{path}.{name}"] = arguments_of(getattr(value, name))
            follow(getattr(value, name))


def flags_of(parser, command=""):
    found = {command: [flag for action in parser._actions for flag in action.option_strings]}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                found |= flags_of(inner, f"{command} {name}")
    return found


inner_packages = pkgutil.walk_packages(jupyter_chat_store.__path__, f"{PACKAGE}.")
for module_name in (PACKAGE, *(found.name for found in inner_packages if found.ispkg)):
    module = importlib.import_module(module_name)
    for name in getattr(module, "__all__", ()):
        value, path = getattr(module, name), f"{module_name}:{name}"
        names[path] = arguments_of(value)
        if module in (jupyter_chat_store, kernel) or value is ChatStore:
            follow(value)
        if inspect.isclass(value) and issubclass(value, Configurable):
            traits[path] = sorted(value.class_trait_names(config=True))
for error in vars(errors).values():
    follow(error)
for name in ("load_ipython_extension", "unload_ipython_extension"):
    names[f"{PACKAGE}:{name}"] = arguments_of(getattr(jupyter_chat_store, name))

interface = {"names": names, "traits": traits, "flags": flags_of(cli.parser())}
print(json.dumps({"package": jupyter_chat_store.__file__, **interface}))
