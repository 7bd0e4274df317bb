# Nav2 with AMCL, under Nav2's default topic names.
# Every reaction is a dry run: it is reported and does nothing. Remove `dry_run` to arm one.
/**:
  ros__parameters:
    base_frame: base_link

    channels:
      wheels: {topic: odom, type: nav_msgs/msg/Odometry}
      # Asks whether any pose near AMCL's explains the scan.
      laser:
        topic: scan
        type: sensor_msgs/msg/LaserScan
        scan:
          map_topic: map
          odom_frame: odom
          localizer: amcl
          # Optional. For Beluga, add `cloud_type: geometry_msgs/msg/PoseArray`.
          cloud_topic: particle_cloud
      # An estimator is judged by the sensors, and is never a witness. Beluga's topic is `pose`.
      amcl:
        topic: amcl_pose
        type: geometry_msgs/msg/PoseWithCovarianceStamped
        role: estimator

    # The robot is lost beyond this error on the map: metres, radians.
    tolerance: {position: 1.0, heading: 0.5}

    reactions:
      # The controller server's speed limit, while anything is in doubt.
      careful: {type: slow, when: degraded, percent: 30.0, dry_run: true}
      # Needs twist_mux after Nav2, with the lock and the input of twist_mux.yaml.
      halt:
        type: stop
        when: failed
        lock_topic: psa/lock
        cmd_vel_topic: cmd_vel_stop
        dry_run: true
      # Drops the goals, or Nav2 would run its recoveries against the lock.
      give_up: {type: cancel, when: failed, dry_run: true}
      # Once stopped, reseeds AMCL at the last trusted pose plus odometry. `global_attempts` would
      # then search the whole map, which can settle in a room that looks the same.
      reseed: {type: relocalize, when: failed, attempts: 2, dry_run: true}
