"""Stores attachments' bytes, in a local folder or in a bucket. It knows nothing of the database.

A *blob* is one file, named after the SHA-256 hash of its bytes. Each owner's blobs are under
`<store id>/<owner>/`. `base.Blobs` is the interface, which `Folder` and `Bucket` implement.
"""

from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from ..settings import StoreSettings, local_folder
from .base import Blobs, Upload
from .bucket import Bucket
from .folder import Folder

__all__ = ["Blobs", "Folder", "Upload", "blobs_for", "prefix_of"]


def prefix_of(store_id: str, owner: str) -> str:
    """The path of an owner's blobs. The name is escaped, so it can't lead to another folder."""
    return f"{store_id}/{quote(owner, safe='').replace('.', '%2E') or '%'}"


def blobs_for(settings: StoreSettings, store_id: str, owner: str) -> Blobs:
    """The storage for one owner's blobs. Nothing is created or connected to yet."""
    url, prefix = settings.attachments_url, prefix_of(store_id, owner)
    if url.startswith("file://"):
        url = url2pathname(urlsplit(url).path)
    if "://" in url:
        return Bucket(url, settings.attachments_options, prefix, local_folder() / "incoming")
    return Folder(Path(url).expanduser().absolute() / prefix)
