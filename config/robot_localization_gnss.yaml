# robot_localization with wheels, an IMU and GNSS through navsat_transform.
# Every reaction is a dry run: it is reported and does nothing. Remove `dry_run` to arm one.
/**:
  ros__parameters:
    base_frame: base_link

    channels:
      wheels: {topic: odom, type: nav_msgs/msg/Odometry}
      imu: {topic: imu/data, type: sensor_msgs/msg/Imu}
      # The receiver itself. odometry/gps is made with the filter's help, so it is no witness.
      gps: {topic: gps/fix, type: sensor_msgs/msg/NavSatFix}
      # The filter that the robot drives by. Of two, it is often named odometry/global.
      ekf: {topic: odometry/filtered, type: nav_msgs/msg/Odometry, role: estimator}

    # The error beyond the receiver's healthy scatter that you can bear: metres, radians.
    tolerance: {position: 1.0, heading: 0.5}

    reactions:
      # Remap navsat_transform's gps/fix to this output, and a wild fix never reaches the filter.
      # The filter then has GNSS only while the monitor runs. A dry run relays every fix.
      sound_gps: {type: gate, channel: gps, output_topic: gps/fix_gated, dry_run: true}
      # Nav2's speed limit, while anything is in doubt.
      careful: {type: slow, when: degraded, percent: 30.0, dry_run: true}
      # Needs twist_mux before the base, with the lock and the input of twist_mux.yaml.
      halt:
        type: stop
        when: failed
        lock_topic: psa/lock
        cmd_vel_topic: cmd_vel_stop
        dry_run: true
