# The simulated robot of demo.launch.xml.
/**:
  ros__parameters:
    channels:
      wheels: {topic: odom, type: nav_msgs/msg/Odometry}
      imu: {topic: imu/data, type: sensor_msgs/msg/Imu}
      gps: {topic: gps/fix, type: sensor_msgs/msg/NavSatFix}
