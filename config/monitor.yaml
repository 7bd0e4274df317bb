# Wheels and an IMU, checked against each other. With no reactions, the monitor only reports.
# `psa init -o FILE` writes such a file from your own robot's topics.
/**:
  ros__parameters:
    base_frame: base_link

    # A topic with no leading slash follows the namespace.
    channels:
      wheels: {topic: odom, type: nav_msgs/msg/Odometry}
      imu: {topic: imu/data, type: sensor_msgs/msg/Imu}

    # With nothing that gives a position, this bounds the error gathered in 10 s: metres, radians.
    tolerance: {position: 1.0, heading: 0.5}
    # For the whole robot. More of them buy earlier detection.
    false_alarms_per_hour: 0.1
