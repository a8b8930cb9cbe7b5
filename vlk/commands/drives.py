"""Paths with drive letters, in one spelling: `C:/Users/dev`."""

import ntpath
import re

_GIT_BASH_DRIVE = re.compile(r"\A/([a-zA-Z])(?:/|\Z)")


def join(folder: str, path: str) -> str:
    if path.startswith(("~", "$", "%")):
        return path
    joined = ntpath.normpath(ntpath.join(folder, _GIT_BASH_DRIVE.sub(r"\1:/", path))).replace("\\", "/")
    return joined[:1].upper() + joined[1:]
