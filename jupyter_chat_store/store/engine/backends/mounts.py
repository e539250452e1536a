"""Tells a network filesystem from a local disk."""

from contextlib import suppress
from pathlib import Path

import psutil

_NETWORK = (
    *("nfs", "cifs", "smb", "afs", "afp", "webdav", "davfs", "9p", "virtiofs", "vboxsf"),
    *("ceph", "glusterfs", "lustre", "gpfs", "beegfs", "gfs2", "ocfs2", "panfs", "wekafs"),
)
# FUSE usually serves something remote, such as sshfs or a bucket. These kinds are local.
_LOCAL_FUSE = ("fuseblk", "fuse.fuse-overlayfs", "fuse.gocryptfs", "fuse.encfs")


def network_filesystem(path: Path) -> str | None:
    """The kind of filesystem that the resolved `path` is on, if that is a network one."""
    if path.drive.startswith("\\\\"):
        return "a Windows share"
    with suppress(OSError):
        above = [m for m in psutil.disk_partitions(all=True) if path.is_relative_to(m.mountpoint)]
        # Of two mounts at the same path, the later hides the earlier.
        mount = max(reversed(above), key=lambda m: len(m.mountpoint), default=None)
        if mount:
            kind: str = mount.fstype.lower()
            is_far_fuse = kind.startswith(("fuse", "macfuse")) and kind not in _LOCAL_FUSE
            if kind.startswith(_NETWORK) or is_far_fuse or "remote" in mount.opts.split(","):
                return kind
    return None
