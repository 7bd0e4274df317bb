# The simulated robot of demo.launch.xml, which obeys these reactions.
/**:
  ros__parameters:
    channels:
      wheels: {topic: odom, type: nav_msgs/msg/Odometry}
      imu: {topic: imu/data, type: sensor_msgs/msg/Imu}
      gps: {topic: gps/fix, type: sensor_msgs/msg/NavSatFix}

    reactions:
      sound_gps: {type: gate, channel: gps, output_topic: gps/fix_gated}
      careful: {type: slow, when: degraded}
      halt: {type: stop}
