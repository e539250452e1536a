"""Attachments' bytes: one file for each owner and hash, under `<store id>/<owner>/`."""

from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from ..settings import StoreSettings, local_folder
from .base import Blobs, Upload
from .bucket import Bucket
from .folder import Folder

__all__ = ["Blobs", "Folder", "Upload", "blobs_for", "prefix_of"]


def prefix_of(store_id: str, owner: str) -> str:
    return f"{store_id}/{quote(owner, safe='').replace('.', '%2E') or '%'}"


def blobs_for(settings: StoreSettings, store_id: str, owner: str) -> Blobs:
    """Touches nothing yet."""
    url, prefix = settings.attachments_url, prefix_of(store_id, owner)
    if url.startswith("file://"):
        url = url2pathname(urlsplit(url).path)
    if "://" in url:
        return Bucket(url, settings.attachments_options, prefix, local_folder() / "incoming")
    return Folder(Path(url).expanduser().absolute() / prefix)
