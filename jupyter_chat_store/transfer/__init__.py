"""Import and export: moves conversations between files and the store.

Code that handles files and archives, whatever their format, belongs here. **To add a file format,
see `formats/`**, whose docstring has the steps.

An import passes through five modules: `sources.py` lists the files, `json_stream.py` splits each
file into entries, `reading.py` hands each entry to its format's reader, `importing.py` keeps the
report, and `loading.py` stores the result. `json_cursor.py` does the parsing, and
`memory_budget.py` tells which conversations a server has the memory for.

`discovery.py` imports the chat files that it finds under the server's root, and `undoing.py` takes
an import back. `exporting.py` writes files, and `fine_tuning.py` makes training examples of chosen
replies.
"""

from .discovery import Discovered, discover, import_discovered
from .exporting import FORMATS, ExportFormat, export_all, export_one
from .importing import import_path
from .memory_budget import MemoryLimit
from .report import ImportReport
from .server_root import ServerRoot
from .undoing import UndoReport, undo_import

__all__ = [
    "FORMATS",
    "Discovered",
    "ExportFormat",
    "ImportReport",
    "MemoryLimit",
    "ServerRoot",
    "UndoReport",
    "discover",
    "export_all",
    "export_one",
    "import_discovered",
    "import_path",
    "undo_import",
]
