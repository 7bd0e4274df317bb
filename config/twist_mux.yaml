# twist_mux for the `stop` reaction. Use it whole, or add the two `psa` blocks to your own file.
# The mux must come after all that Nav2 sends, its behaviours included, and feed the base.
/**:
  ros__parameters:
    # Where twist_mux has this parameter, it must match what Nav2 sends and the base takes.
    # use_stamped: false

    topics:
      navigation: {topic: cmd_vel, timeout: 0.5, priority: 10}
      # A lock sends no zero, so the monitor does. A lock masks only lower priorities.
      psa: {topic: cmd_vel_stop, timeout: 0.5, priority: 50}
      # Above the lock, so that a person can drive a stopped robot.
      keyboard: {topic: key_vel, timeout: 0.5, priority: 90}
      joystick: {topic: joy_vel, timeout: 0.5, priority: 100}

    locks:
      # The timeout locks navigation whenever the monitor is dead or has not started.
      psa: {topic: psa/lock, timeout: 0.5, priority: 50}
