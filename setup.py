"""The pip build: the same CMake as colcon's, against ROS 2 as wheels where those exist."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from setuptools import Command, Distribution, setup

ROOT = Path(__file__).resolve().parent
SITE = Path("lib", f"python{sysconfig.get_python_version()}", "site-packages")
# Anywhere else the package is pure Python, and has every offline command.
WITH_MESSAGES = (
    (sys.platform, platform.machine()) == ("linux", "x86_64")
    and sys.version_info < (3, 15)
    and all(shutil.which(tool) for tool in (os.environ.get("CXX", "c++"), "make"))
)


def cmake_install(source: Path, build: Path, prefix: Path, *options: str) -> None:
    """Build one interface package against the wheels alone, whatever ROS is sourced."""
    wheels = str(Path(find_spec("ament_package").origin).parents[len(SITE.parts) + 1])
    environment = {**os.environ, "AMENT_PREFIX_PATH": wheels, "CMAKE_PREFIX_PATH": wheels}
    configure = [
        *("-S", source, "-B", build),
        *(f"-DCMAKE_INSTALL_PREFIX={prefix}", f"-DPython3_EXECUTABLE={sys.executable}"),
        *("-DCMAKE_BUILD_TYPE=Release", "-DBUILD_TESTING=OFF", "-Wno-dev", *options),
    ]
    jobs = str(len(os.sched_getaffinity(0)))
    for arguments in configure, ["--build", build, "--target", "install/strip", "-j", jobs]:
        subprocess.run([sys.executable, "-m", "cmake", *arguments], env=environment, check=True)


class InstallMessages(Command):
    """Add what CMake installs to the environment's prefix, as the ROS wheels do.

    The generated modules go beside the sources and not into them, so an editable install
    leaves the checkout clean.
    """

    def initialize_options(self) -> None:
        self.install_dir = None

    def finalize_options(self) -> None:
        self.set_undefined_options("install", ("install_data", "install_dir"))

    def run(self) -> None:
        with TemporaryDirectory() as temporary:
            scratch = Path(temporary)
            prefix, spare = scratch / "prefix", scratch / "spare"
            cmake_install(ROOT, scratch / "psa_ros", prefix, "-DPSA_INSTALL_PYTHON=OFF")
            (prefix / SITE / "psa_ros" / "__init__.py").unlink()

            # Off every search path: psa_ros.ros.interfaces turns to these only as a last resort.
            private = prefix / SITE / "psa_ros" / "_interfaces"
            for name in "tf2_msgs", "nav2_msgs":
                source = ROOT / "interfaces" / name
                cmake_install(source, scratch / name, spare, "-DCMAKE_INSTALL_RPATH=$ORIGIN")
                shutil.copytree(spare / SITE / name, private / name)
            for library in spare.glob("lib/*.so"):
                shutil.copy(library, private)

            unwanted = shutil.ignore_patterns("*.egg-info", "__pycache__", "*.c")
            shutil.copytree(prefix, self.install_dir, ignore=unwanted, dirs_exist_ok=True)


class WithMessages(Distribution):
    """A distribution for one platform, whose data is what CMake makes."""

    def has_ext_modules(self) -> bool:
        return True

    def has_data_files(self) -> bool:
        return True

    has_data = has_data_files  # The name that an editable install asks for.


if WITH_MESSAGES:
    # The backend asks for setup_requires before it builds, and installs them in isolation.
    lines = (ROOT / "cmake" / "requirements.txt").read_text().splitlines()
    setup(
        distclass=WithMessages,
        cmdclass={"install_data": InstallMessages},
        setup_requires=[line for line in lines if not line.startswith("#")],
    )
else:
    # `psa replay --mcap` needs the definitions, which CMake would have installed.
    definitions = [f"msg/{path.name}" for path in sorted(ROOT.glob("msg/*.msg"))]
    setup(data_files=[("share/psa_ros/msg", definitions)])
