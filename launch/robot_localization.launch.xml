<?xml version="1.0"?>
<!-- The monitor beside a running robot_localization with GNSS. -->
<launch>
  <arg name="namespace" default="" description="The robot's namespace"/>
  <arg name="params_file" default="$(find-pkg-share psa_ros)/config/robot_localization_gnss.yaml"
       description="The monitor's parameters, not the filter's"/>
  <arg name="use_sim_time" default="false" description="Follow /clock"/>
  <arg name="autostart" default="true" description="Activate without a lifecycle manager"/>
  <arg name="fixed_frame" default="map" description="The frame that stands still in rviz"/>

  <include file="$(find-pkg-share psa_ros)/launch/monitor.launch.xml"/>
</launch>
