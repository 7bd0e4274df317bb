"""Recordings: reading, replay, calibration and reports. Nothing here needs ROS."""
