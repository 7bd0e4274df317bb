"""Everything that the launch files name exists. Nothing here needs the `launch` package."""

import os
import re
from dataclasses import fields
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from psa_ros.inputs.parameters import load_config
from psa_ros.monitor.config.schema import Config

ROOT = Path(__file__).parents[2]
FILES = sorted((ROOT / "launch").glob("*.launch.xml"))
SHARED = re.compile(r"\$\(find-pkg-share psa_ros\)/([\w./]+)")
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)


def elements(path, tag):
    return list(ElementTree.parse(path).iter(tag))


def arguments(path):
    return {arg.get("name"): arg.get("default") for arg in elements(path, "arg")}


def preset(path):
    return load_config(ROOT / SHARED.fullmatch(arguments(path)["params_file"])[1])


def test_the_manual_lists_every_launch_file_preset_and_argument():
    manual = (ROOT / "docs" / "launch.md").read_text()
    assert set(re.findall(r"\w+\.launch\.xml", manual)) == {path.name for path in FILES} != set()
    names = [file.name for file in (ROOT / "config").iterdir()]
    names += [name for path in FILES for name in arguments(path)]
    assert [name for name in names if f"`{name}`" not in manual] == []


@each_file
def test_it_takes_the_usual_arguments_and_declares_all_that_it_reads(path):
    declared = arguments(path)
    assert {"namespace", "params_file", "use_sim_time", "autostart"} <= declared.keys()
    assert None not in declared.values()
    assert set(re.findall(r"\$\(var (\w+)\)", path.read_text())) <= declared.keys()


@each_file
def test_its_files_exist_and_are_installed(path):
    named = SHARED.findall(path.read_text())
    assert len(named) == path.read_text().count("find-pkg-share")
    for name in named:
        assert (ROOT / name).is_file()
        assert Path(name).parts[0] in ("config", "launch")
    assert preset(path).channels


@each_file
def test_its_executables_and_parameters_exist(path):
    known = {field.name for field in fields(Config)} | {"use_sim_time"}
    for node in elements(path, "node"):
        if (node.get("pkg"), node.get("exec")) != ("rviz2", "rviz2"):
            script = f"scripts/{node.get('exec')}"
            assert node.get("pkg") == "psa_ros" and os.access(ROOT / script, os.X_OK)
            assert script in (ROOT / "CMakeLists.txt").read_text()
        assert {param.get("name") for param in node.findall("param[@name]")} <= known
    for process in elements(path, "executable"):
        module = re.match(r"python3 -m (psa_ros[\w.]*) ", process.get("cmd"))[1]
        assert '__name__ == "__main__"' in (ROOT / f"{module.replace('.', '/')}.py").read_text()


@pytest.mark.parametrize("path", [ROOT / "launch/demo.launch.xml", ROOT / "docs/watching.md"])
def test_plotted_paths_end_in_numbers(path):
    plotted = re.findall(r"/psa/(status|proficiency/\w+)/(\w+)(\[\d\])?", path.read_text())
    assert plotted
    channels = preset(ROOT / "launch/demo.launch.xml").channels
    for topic, field, index in plotted:
        assert topic == "status" or topic.partition("/")[2] in channels
        kind = "Status" if topic == "status" else "ProficiencyStamped"
        number = r"float64\[\]" if index else r"(float64|uint\d+|bool)"
        assert re.search(rf"^{number} {field}\b", (ROOT / f"msg/{kind}.msg").read_text(), re.M)


def test_the_demo_confines_itself_before_it_starts_anything():
    steps = list(ElementTree.parse(ROOT / "launch/demo.launch.xml").getroot())
    first = next(i for i, step in enumerate(steps) if not step.tag.startswith(("arg", "set_")))
    variables = {step.get("name"): step.get("value") for step in steps[:first]}
    assert variables["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert variables["ROS_LOCALHOST_ONLY"] == "1" and variables["ROS_DOMAIN_ID"]


def test_rviz_listens_to_the_markers_in_its_own_namespace():
    layout = yaml.safe_load((ROOT / "config/psa.rviz").read_text())
    displays = layout["Visualization Manager"]["Displays"]
    topics = {d["Class"].partition("/")[2]: d["Topic"]["Value"] for d in displays if "Topic" in d}
    assert topics == {"MarkerArray": "psa/markers", "Map": "map"}
