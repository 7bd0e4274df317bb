<?xml version="1.0"?>
<!-- The monitor alone. The other launch files include this one. -->
<launch>
  <arg name="namespace" default="" description="The robot's namespace"/>
  <arg name="params_file" default="$(find-pkg-share psa_ros)/config/monitor.yaml"
       description="The monitor's parameters, such as psa init writes"/>
  <arg name="use_sim_time" default="false" description="Follow /clock"/>
  <arg name="autostart" default="true" description="Activate without a lifecycle manager"/>
  <arg name="rviz" default="false" description="Also show the markers in rviz"/>
  <arg name="fixed_frame" default="base_link" description="The frame that stands still in rviz"/>

  <node pkg="psa_ros" exec="monitor" name="psa" namespace="$(var namespace)" output="screen">
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="autostart" value="$(var autostart)"/>
  </node>

  <node if="$(var rviz)" pkg="rviz2" exec="rviz2" namespace="$(var namespace)"
        args="-d $(find-pkg-share psa_ros)/config/psa.rviz -f $(var fixed_frame)">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>
</launch>
