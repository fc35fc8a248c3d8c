"""Builds the Windows installer and the portable zip, on Debian.

python -m tools.windows.build [FOLDER]     writes both to the folder, which is dist by default

It needs `pip install ".[windows]"`, micromamba, and Debian's nsis.
"""

import io
import subprocess
import sys
import tomllib
import zipfile
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageQt
from PySide6.QtGui import QIcon

from nnviz.core.windows import APPLICATION_ID
from nnviz.ui.kit.application import headless
from tools.windows import licences, runtime

HERE = Path(__file__).parent
RUNTIME = "nnviz-runtime"  # the installer replaces this folder whole, so no folder of the user's may have its name
LIMIT = 70_000_000  # bytes


def write_icon(path):
    headless()
    picture = QIcon(str(runtime.PROJECT / "resources" / "icons" / "nnviz.svg")).pixmap(256, 256).toImage()
    Image.Image.save(ImageQt.fromqimage(picture), path, sizes=[(side, side) for side in (16, 24, 32, 48, 64, 256)])


def write_console_program(path):
    """Write nnviz.exe as pip would, but with the interpreter named relative to it, so that the folder can move."""
    script = io.BytesIO()
    with zipfile.ZipFile(script, "w") as archive:
        archive.writestr("__main__.py", "import sys\nfrom nnviz.cli import main\nsys.exit(main())\n")
    first_line = f"#!<launcher_dir>\\{RUNTIME}\\python.exe\n".encode()
    path.write_bytes((files("distlib") / "t64.exe").read_bytes() + first_line + script.getvalue())


def compile_script(name, **values):
    definitions = [f"-D{key.upper()}={value}" for key, value in {"runtime": RUNTIME, **values}.items()]
    subprocess.run(["makensis", "-V2", "-WX", "-INPUTCHARSET", "UTF8", *definitions, HERE / name], check=True)


def write_zip(folder, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=9, strict_timestamps=False) as archive:
        for file in sorted(folder.rglob("*")):
            archive.write(file, file.relative_to(folder.parent))


def build(out):
    version = tomllib.loads((runtime.PROJECT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    installer, portable = out / f"nnviz-{version}-setup.exe", out / f"nnviz-{version}-portable.zip"
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        conda, folder, icon = (Path(scratch, name) for name in ("conda", "nnviz", "nnviz.ico"))
        runtime.create_python(conda)
        runtime.assemble(conda, folder / RUNTIME)
        licences.gather(conda, folder / RUNTIME / "Lib" / "site-packages", folder / RUNTIME / "licences")
        write_icon(icon)
        write_console_program(folder / "nnviz.exe")
        compile_script("launcher.nsi", icon=icon, out=folder / "nnviz-gui.exe", version=version)
        compile_script("installer.nsi", icon=icon, out=installer, version=version, files=folder, id=APPLICATION_ID)
        write_zip(folder, portable)
    for path in (installer, portable):
        print(f"{path}: {path.stat().st_size / 1e6:.1f} MB")
        if path.stat().st_size > LIMIT:
            sys.exit(f"That is over the limit of {LIMIT / 1e6:.0f} MB.")


if __name__ == "__main__":
    build(Path(sys.argv[1] if sys.argv[1:] else "dist").absolute())
