# Written by psa calibrate.
/**:
  ros__parameters:
    channels:
      # wheels declares no covariance, scatters by 0.013 m/s (vx).
      # wheels suits an EKF with a variance of 0.00017 (m/s)² on vx.
      # wheels declares no covariance, scatters by 0.011 rad/s (yaw_rate).
      # wheels suits an EKF with a variance of 0.041 (rad/s)² on yaw_rate.
      # wheels reads 1.52 (± 0.26) times the turn of imu.
      # wheels differs from imu at rest by -0.0083 rad/s.
      # wheels has 99.3% of held-out errors within 3 sigma of its yaw_rate_vs_imu model.
      wheels:
        topic: "/odom"
        type: "nav_msgs/msg/Odometry"
        calibration:
          yaw_rate_vs_imu:
            gain: 1.516
            bias: -0.01256
            veer: 0.0
            noise: 0.001
            wander: 0.004709
            lag: 0.1
            scrub: 0.09121
      # imu declares 0.002 rad/s, scatters by 0.0083 rad/s (yaw_rate).
      # imu suits an EKF with a variance of 6.9e-05 (rad/s)² on yaw_rate.
      # imu has a compass that wanders by 0° against the gyro while it declares 2.9°, and is 124°
      # off the GNSS track.
      imu:
        topic: "/imu/data"
        type: "sensor_msgs/msg/Imu"
      # gps declares 0.018 m, steps by 0.014 m (position).
      # gps suits an EKF with a variance of 0.0062 (m)² on position.
      # gps stamps lag by 83 ms against odometry.
      # gps has 99.9% of held-out errors within 3 sigma of its position model.
      gps:
        topic: "/gps/fix"
        type: "sensor_msgs/msg/NavSatFix"
        calibration:
          position:
            gain: 1.0
            delay: 0.08347
            noise: 0.015
            wander: 0.02
            jitter: 0.0009931
            lag: 0.04
            scrub: 0.2
            slip: 0.003
            steer: 0.5873
