"""Import and export: moves conversations between files and the store.

Code that handles files and archives, whatever their format, belongs here. **To add a file format,
see `formats/`**, whose docstring has the steps.

An import passes through four modules: `sources.py` lists the files, `json_stream.py` splits each
file into entries, `reading.py` hands each entry to its format's reader, and `importing.py` stores
the result. `exporting.py` writes files.
"""

from .exporting import FORMATS, ExportFormat, export_all, export_one
from .importing import ImportReport, import_path

__all__ = ["FORMATS", "ExportFormat", "ImportReport", "export_all", "export_one", "import_path"]
