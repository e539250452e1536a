"""Import and export: files to the store, and back."""

from .exporting import FORMATS, ExportFormat, export_all, export_one
from .importing import ImportReport, import_path

__all__ = ["FORMATS", "ExportFormat", "ImportReport", "export_all", "export_one", "import_path"]
