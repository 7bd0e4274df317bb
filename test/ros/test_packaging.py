import os
import re
import subprocess
import sys
from configparser import ConfigParser
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[2]
needs_ros = pytest.mark.skipif(not find_spec("rclpy"), reason="needs ROS 2")


def python(*arguments, first_on_path=""):
    path = os.pathsep.join(filter(None, [str(first_on_path), os.environ.get("PYTHONPATH")]))
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=ROOT,
        env={**os.environ, "PYTHONPATH": path},
        capture_output=True,
        text=True,
        timeout=60,
    )


def test_package_xml_names_all_that_is_imported_or_that_pip_installs():
    manifest = ElementTree.parse(ROOT / "package.xml").getroot()
    named = {element.text for element in manifest if element.tag in ("depend", "exec_depend")}
    source = "".join(path.read_text() for path in (ROOT / "psa_ros").rglob("*.py"))
    imported = set(re.findall(r"^ *from (\w+)\.(?:msg|srv|action) import", source, re.MULTILINE))
    assert "std_srvs" in imported
    assert imported - {"psa_ros"} <= named

    setup = ConfigParser()
    setup.read_string((ROOT / "setup.cfg").read_text())
    assert setup["metadata"]["version"] == manifest.findtext("version")
    for requirement in setup["options"]["install_requires"].split():
        name, _ = requirement.lower().replace("pyyaml", "yaml").replace("pillow", "pil").split(">=")
        assert named & {f"python3-{name}", f"python3-{name}-pip"}


@needs_ros
def test_the_checkout_does_not_hide_the_generated_messages():
    done = python("-c", "import psa_ros.msg; print(psa_ros.__file__)")
    assert done.returncode == 0, done.stderr
    assert Path(done.stdout.strip()).parent == ROOT / "psa_ros"


@needs_ros
def test_an_installed_tf2_msgs_wins_over_the_spare_one(tmp_path):
    package = tmp_path / "tf2_msgs"
    package.mkdir()
    for name in "__init__.py", "tf2_msgs_s__rosidl_typesupport_c.so":
        (package / name).touch()
    (package / "msg.py").write_text("TFMessage = 'installed'")
    code = "from psa_ros.ros.interfaces import *; print(interface('tf2_msgs/msg/TFMessage'))"
    assert python("-c", code, first_on_path=tmp_path).stdout == "installed\n"


@pytest.mark.parametrize("command", ["monitor", "watch", "demo"])
def test_without_ros_a_live_command_says_so_in_one_line(command):
    code = "import sys; sys.modules['rclpy'] = None; from psa_ros.cli.main import main; main()"
    done = python("-c", code, command)
    assert done.returncode == 2
    assert re.fullmatch(r"psa: this command needs ROS 2 .*\n", done.stderr)
