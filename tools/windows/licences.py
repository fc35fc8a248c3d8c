"""Gathers the licences of the other people's work that the installer carries."""

import json
import shutil
from importlib.metadata import distributions
from pathlib import Path

from tools.windows.runtime import PROJECT

_COMMON = Path("/usr/share/common-licenses")
_SHIPPED = ("python", "bzip2", "libexpat", "libffi", "liblzma", "libzlib", "vc14_runtime")  # of conda's packages
_INTRODUCTION = """\
nnviz comes with the software below. Each belongs to its authors, and its licence is in the folder of its name.

Qt, PySide6 and Shiboken are used under the GNU Lesser General Public License, version 3, and so are libheif and
libde265, which come with pi_heif. They are separate, unchanged libraries in nnviz-runtime\\Lib\\site-packages, and you
may replace them with your own builds. The source of Qt is at https://download.qt.io/archive/qt/ and that of PySide6 at
https://download.qt.io/official_releases/QtForPython/. Qt's own third-party parts are listed at
https://doc.qt.io/qt-6/licenses-used-in-qt.html.

"""


def gather(conda, packages, folder):
    """Fill the folder with a subfolder for each package, and a list of them all."""
    listed = []
    for record in (json.loads(path.read_text("utf-8")) for path in (conda / "conda-meta").glob("*.json")):
        if record["name"] in _SHIPPED:
            shutil.copytree(Path(record["extracted_package_dir"], "info", "licenses"), folder / record["name"])
            listed.append((record["name"], record["version"], record["license"]))
    for package in distributions(path=[str(packages)]):
        if package.name != "nnviz":
            listed.append(_copy_from_wheel(package, folder / package.name))
    (folder / "fonts").mkdir()
    shutil.copy(PROJECT / "resources" / "fonts" / "LICENCE.txt", folder / "fonts")
    lines = sorted((f"{name} {version}: {licence}" for name, version, licence in listed), key=str.lower)
    (folder / "README.txt").write_text(_INTRODUCTION + "\n".join(lines) + "\n", "utf-8", newline="\r\n")


def _copy_from_wheel(package, folder):
    """Copy a wheel's licence files, and return its name, version and licence."""
    folder.mkdir(parents=True)
    metadata = package.metadata
    named = [line.rpartition(":: ")[2] for line in metadata.get_all("Classifier", []) if line.startswith("License")]
    licence = metadata.get("License-Expression") or ", ".join(named) or metadata.get("License", "").partition("\n")[0]
    if package.name.lower().startswith(("pyside6", "shiboken6")):  # their wheels hold only the commercial terms
        licence = "LGPL-3.0"
    else:
        for file in package.files:
            if file.parts[0].endswith(".dist-info") and "licen" in str(file).lower():
                (folder / "-".join(part for part in file.parts[1:] if part != "licenses")).write_bytes(
                    file.read_binary()
                )
    if licence == "LGPL-3.0" or package.name == "pi_heif":
        for name in ("LGPL-3", "GPL-3"):
            shutil.copy(_COMMON / name, folder / f"{name}.txt")
    if not any(folder.iterdir()):  # the wheel names its licence, and holds no copy
        (folder / "METADATA.txt").write_text(package.read_text("METADATA"), "utf-8")
    return package.name, package.version, licence or "see its folder"
