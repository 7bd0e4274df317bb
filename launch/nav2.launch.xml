<?xml version="1.0"?>
<!-- The monitor beside a running Nav2 with AMCL. -->
<launch>
  <arg name="namespace" default="" description="The namespace that Nav2 was given"/>
  <arg name="params_file" default="$(find-pkg-share psa_ros)/config/nav2_amcl.yaml"
       description="The monitor's parameters, not Nav2's"/>
  <arg name="use_sim_time" default="false" description="Follow /clock"/>
  <arg name="autostart" default="true" description="Activate without a lifecycle manager"/>
  <arg name="fixed_frame" default="map" description="The frame that stands still in rviz"/>

  <group>
    <!-- Nav2 keeps each robot's transforms in its namespace. -->
    <set_remap from="/tf" to="tf"/>
    <set_remap from="/tf_static" to="tf_static"/>
    <include file="$(find-pkg-share psa_ros)/launch/monitor.launch.xml"/>
  </group>
</launch>
