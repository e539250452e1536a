"""Sphinx's settings. The build uses no network, and any broken link in it is a warning."""

import re
from pathlib import Path
from typing import get_type_hints

import msgspec

from jupyter_chat_store import __version__, queries, records

project = html_title = "jupyter-chat-store"
release = __version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["_build"]
myst_heading_anchors = 4  # Headings get the same anchors as on GitHub.

autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
python_maximum_signature_line_length = 88
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"
napoleon_use_ivar = True

html_theme = "pydata_sphinx_theme"
html_theme_options = {"navbar_align": "left", "footer_start": []}
html_sidebars = {"index": []}
html_show_sourcelink = False

_README = Path(__file__).parents[1] / "README.md"
_RELATIVE_LINK = re.compile(r"\]\((?!\w+:|#)")
_MARKDOWN_CODE = re.compile(r"(?<![`:])`([^`]+)`(?!`)")
_FIELD_NOTES = {}


def _add_readme(app, docname, source):
    """Make the README the front page, so that its links are checked too."""
    if docname == "index":
        app.env.note_dependency(_README)
        # The README's links start from the repository's root, which is one folder up from here.
        readme = _RELATIVE_LINK.sub("](../", _README.read_text(encoding="utf-8"))
        source[0] = f"{readme}\n{source[0]}"


def _convert_code_spans(app, what, name, obj, options, lines):
    """Docstrings mark code with single backticks, but reStructuredText needs double ones."""
    text = _MARKDOWN_CODE.sub(r"\\ ``\1``\\ ", "\n".join(lines))
    lines[:] = text.split("\n")


def _is_record(obj):
    return isinstance(obj, type) and issubclass(obj, msgspec.Struct)


def _simplify_field_types(app):
    """Show a record's field as `str`, not as `Annotated[str, Meta(...)]`, and keep its notes."""
    for record in filter(_is_record, {**vars(records), **vars(queries)}.values()):
        annotated = get_type_hints(record, include_extras=True)
        record.__annotations__ = get_type_hints(record)
        for field, annotation in annotated.items():
            if records.READ_ONLY in getattr(annotation, "__metadata__", ()):
                _FIELD_NOTES[f"{record.__module__}.{record.__name__}.{field}"] = ["Read-only."]


def _add_field_notes(app, what, name, obj, options, lines):
    if notes := _FIELD_NOTES.get(name):
        lines += ["", *notes]


def _hide_record_signature(app, what, name, obj, options, signature, return_annotation):
    """A record's signature would only repeat the fields that are listed under it."""
    return ("", None) if _is_record(obj) else None


def setup(app):
    app.connect("builder-inited", _simplify_field_types)
    app.connect("autodoc-process-signature", _hide_record_signature)
    app.connect("autodoc-process-docstring", _add_field_notes, priority=300)
    app.connect("source-read", _add_readme)
    # The priority puts this before Napoleon, which adds backticks of its own.
    app.connect("autodoc-process-docstring", _convert_code_spans, priority=400)
