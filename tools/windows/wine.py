"""Runs Windows programs on Linux, under Debian 13's Wine in a chroot. It needs root, debootstrap and a display."""

import os
import shlex
import shutil
import subprocess

from tools.windows import runtime

LOCALES = {"en": "en_US.UTF-8", "zh": "zh_CN.UTF-8"}  # Wine takes its code page from these: 1252 and GBK
USERS = {"en": "student", "zh": "同学"}


def set_up(work):
    """Put Wine and a Windows CPython in the folder, unless they are there."""
    debian = work / "debian"
    if not (debian / "usr" / "lib" / "wine").exists():
        packages = "--include=wine,wine64,locales,fonts-noto-cjk"
        subprocess.run(["debootstrap", "--variant=minbase", packages, "trixie", debian], check=True)
    if not (debian / "usr" / "lib" / "locale" / "locale-archive").exists():
        for name in LOCALES.values():
            subprocess.run(["chroot", debian, "localedef", "-i", name[:5], "-f", "UTF-8", name], check=True)
    if not (debian / "python").exists():
        runtime.create_python(debian / "python")


class Windows:
    """A clean Wine prefix, for one user in one language."""

    def __init__(self, work, language, name):
        self.root, self.language, self.user = work / "debian", language, USERS[language]
        self._prefix = f"/prefixes/{name}-{language}"
        self.drive = self.root / self._prefix[1:] / "drive_c"
        self.home = self.drive / "users" / self.user
        self.encoding = "gbk" if language == "zh" else "cp1252"
        self.variables = {}

    def __enter__(self):
        shutil.rmtree(self.drive.parent, ignore_errors=True)
        self.drive.parent.mkdir(parents=True)
        self.run("wineboot", "--init", overrides="")
        self.wait()
        # NumPy needs functions that Wine's own C runtime lacks.
        shutil.copy(self.root / "python" / "ucrtbase.dll", self.drive / "windows" / "system32")
        return self

    def __exit__(self, *_):
        subprocess.run(self._command("wineserver", "--kill"), check=False)

    def named(self, path):
        """Return Windows' name for a path on this prefix's drive."""
        return "C:\\" + str(path.relative_to(self.drive)).replace("/", "\\")

    def start(self, *arguments, folder=None, overrides="ucrtbase=n,b;", **options):
        """Start a program in a folder of this prefix's drive, or else in the checkout."""
        inside = f"/{folder.relative_to(self.root)}" if folder else "/mnt/nnviz"
        command = self._command("wine", *arguments, folder=inside, overrides=overrides)
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)

    def run(self, *arguments, status=0, **options):
        """Run a program to its end, and return what it printed."""
        process = self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        out, errors = (text.decode(self.encoding, "replace") for text in process.communicate())
        assert status is None or process.returncode == status, (arguments, process.returncode, out, errors)
        return out

    def wait(self):
        """Wait until every program of this prefix has ended."""
        subprocess.run(self._command("wineserver", "--wait"), check=True)

    def _command(self, *arguments, folder="/", overrides=""):
        variables = {
            "PATH": "/usr/bin",
            "HOME": "/root",
            "USER": self.user,
            "LANG": LOCALES[self.language],
            "DISPLAY": os.environ["DISPLAY"],
            "WINEPREFIX": self._prefix,
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": f"{overrides}mscoree=;mshtml=;winemenubuilder.exe=",
            **self.variables,
        }
        mounts = {name: name for name in ("/proc", "/sys", "/dev", "/tmp/.X11-unix")} | {runtime.PROJECT: "/mnt/nnviz"}
        lines = []
        for outside, inside in mounts.items():
            (self.root / inside[1:]).mkdir(parents=True, exist_ok=True)
            lines.append(["mount", "--rbind", outside, self.root / inside[1:]])
        settings = [f"{name}={value}" for name, value in variables.items()]
        lines.append(["exec", "chroot", self.root, "env", "-i", "-C", folder, *settings, *arguments])
        # The mounts are in a namespace of their own, and so end with the program.
        return ["unshare", "--mount", "sh", "-ec", "\n".join(shlex.join(map(str, line)) for line in lines)]
