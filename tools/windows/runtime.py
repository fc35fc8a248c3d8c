"""Assembles a Windows CPython with nnviz and its dependencies, on Linux."""

import os
import shutil
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

import pefile

PROJECT = Path(__file__).parents[2]
PYTHON = "3.12"
# Later versions need Windows' own icuuc.dll, which Wine lacks, so they could not be checked.
QT = "PySide6-Essentials==6.9.3"

_UNUSED_IN_PYTHON = """
    Library Scripts Tools bin conda-meta etc include lib libs share *.pdb Lib/ensurepip Lib/idlelib Lib/lib2to3 Lib/test
    Lib/tkinter Lib/turtle* Lib/venv Lib/pydoc_data DLLs/_*test* DLLs/xx* DLLs/_tkinter* DLLs/_sqlite3* DLLs/_ssl*
    DLLs/_hashlib* DLLs/_msi* DLLs/*.ico Lib/sqlite3
"""
_UNUSED_IN_PACKAGES = """
    bin **/tests **/*.pyi **/*.lib **/*.a **/*.h **/*.pxd **/*.pyx **/*.pxi numpy/f2py/src numpy/_core/include
    pyqtgraph/examples lxml/includes lxml/objectify* lxml/html lxml/isoschematron PIL/_imagingtk* PIL/_imagingft*
    scipy.libs scipy/sparse/linalg scipy/sparse/csgraph scipy/io/_fast_matrix_market/*.pyd
"""
# Of these packages only the named parts are kept. SciPy is there to read MATLAB's files.
_KEPT = {
    "scipy": "*.py *.pyd _lib _external io sparse",
    "PySide6": """
        *.py *.dll support plugins translations QtCore.pyd QtGui.pyd QtWidgets.pyd QtSvg.pyd QtOpenGL.pyd
        QtOpenGLWidgets.pyd QtTest.pyd
    """,
    "PySide6/plugins": "platforms iconengines imageformats",
    "PySide6/plugins/platforms": "qwindows.dll qoffscreen.dll",
    "PySide6/plugins/imageformats": "qgif.dll qico.dll qjpeg.dll qsvg.dll qwebp.dll",
    "PySide6/translations": "qtbase_zh_CN.qm",
}


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", *map(str, arguments), "-q", "--python", sys.executable], check=True)


def create_python(folder):
    """Put conda-forge's Windows CPython in the folder."""
    command = ["micromamba", "create", "-qy", "-p", folder, "--platform", "win-64", "-c", "conda-forge"]
    subprocess.run([*command, f"python={PYTHON}"], env=os.environ | {"CONDA_OVERRIDE_WIN": "10"}, check=True)


def install(packages, extras=""):
    """Install this checkout and what it needs in a site-packages folder, from Windows wheels alone."""
    with TemporaryDirectory() as scratch:
        uv("build", "--wheel", "--out-dir", scratch, PROJECT)
        wheel = next(Path(scratch).glob("*.whl"))
        target = ("--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON, "--only-binary", ":all:")
        target += ("--no-binary", "minisom")  # a peer in the tests, which is plain Python
        uv("pip", "install", "--link-mode", "copy", "--target", packages, *target, f"{wheel}{extras}", QT)
    for record in packages.glob("nnviz-*.dist-info/direct_url.json"):  # it names a folder of this machine
        record.unlink()


def remove(paths):
    for path in list(paths):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def assemble(conda, folder):
    """Make a self-contained copy of the Python in `conda`, with nnviz and only what it uses."""
    shutil.copytree(conda, folder, ignore=shutil.ignore_patterns("site-packages", "__pycache__"))
    for library in (folder / "Library" / "bin").glob("*.dll"):
        shutil.copy(library, folder)
    packages = folder / "Lib" / "site-packages"
    install(packages)
    for root, unused in ((folder, _UNUSED_IN_PYTHON), (packages, _UNUSED_IN_PACKAGES)):
        remove(path for pattern in unused.split() for path in root.glob(pattern))
    for name, kept in _KEPT.items():
        remove(p for p in (packages / name).iterdir() if not any(fnmatch(p.name, each) for each in kept.split()))
    _drop_unused_libraries(folder, [*folder.glob("*.dll"), *(packages / "PySide6").glob("*.dll")])
    # With this file, Python ignores the registry and PYTHONHOME, and so any other Python on the computer.
    search = (".", "DLLs", "Lib", r"Lib\site-packages", "import site", "")
    (folder / f"python{PYTHON.replace('.', '')}._pth").write_text("\n".join(search), "ascii")


def _drop_unused_libraries(folder, candidates):
    """Remove each of the candidates that nothing else in the folder loads, directly or not."""
    programs = [path for path in folder.rglob("*") if path.suffix in (".exe", ".pyd", ".dll")]
    waiting, needed = [path for path in programs if path not in candidates], set()
    while waiting:
        for name in _imports(waiting.pop()) - needed:
            needed.add(name)
            waiting += [path for path in candidates if path.name.lower() == name]
    system = ("api-ms-win-*", "ucrtbase.dll")  # part of Windows 10 and later
    remove(p for p in candidates if p.name.lower() not in needed or any(fnmatch(p.name, each) for each in system))


def _imports(path):
    with pefile.PE(path, fast_load=True) as image:
        image.parse_data_directories(
            [pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_IMPORT"]], import_dllnames_only=True
        )
        return {entry.dll.decode().lower() for entry in getattr(image, "DIRECTORY_ENTRY_IMPORT", ())}
