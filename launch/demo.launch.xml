<?xml version="1.0"?>
<!-- A simulated robot with faults, the monitor, rviz and rqt_plot. Nothing leaves this host. -->
<launch>
  <arg name="namespace" default="psa_demo" description="The robot's, with no leading slash"/>
  <arg name="params_file" default="$(find-pkg-share psa_ros)/config/demo.yaml"
       description="The monitor's parameters"/>
  <arg name="use_sim_time" default="false" description="The simulation runs in real time"/>
  <arg name="autostart" default="true" description="Activate without a lifecycle manager"/>
  <arg name="rviz" default="true" description="Show the markers in rviz"/>
  <arg name="plot" default="true" description="Plot each sensor's K-L score in rqt_plot"/>
  <arg name="duration" default="600" description="Seconds of driving"/>
  <arg name="domain_id" default="42" description="A ROS domain that no real robot here uses"/>

  <set_env name="ROS_DOMAIN_ID" value="$(var domain_id)"/>
  <set_env name="ROS_AUTOMATIC_DISCOVERY_RANGE" value="LOCALHOST"/>
  <set_env name="ROS_LOCALHOST_ONLY" value="1"/>
  <set_env name="ROS_STATIC_PEERS" value=""/>
  <set_env name="ROS_DISCOVERY_SERVER" value=""/>

  <set_remap from="/tf" to="tf"/>
  <set_remap from="/tf_static" to="tf_static"/>
  <include file="$(find-pkg-share psa_ros)/launch/monitor.launch.xml"/>

  <executable name="robot" output="screen"
              cmd="python3 -m psa_ros.ros.demo /$(var namespace) $(var duration)"/>

  <executable name="rqt_plot" output="screen" if="$(var plot)"
              cmd="python3 -m psa_ros.ros.plot
                   /$(var namespace)/psa/proficiency/wheels/kl_divergence
                   /$(var namespace)/psa/proficiency/imu/kl_divergence
                   /$(var namespace)/psa/proficiency/gps/kl_divergence"/>
</launch>
