"""The nodes to compare with: python -m benchmarks.node.peers listener|textbook TOPIC=TYPE..."""

import math

import rclpy
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.utilities import remove_ros_args
from std_msgs.msg import Float64

from psa_ros.ros.interfaces import interface

_METRES_PER_DEGREE = 111_320.0


class Textbook:
    """One filterpy EKF over x, y, yaw, speed and yaw rate. Each message publishes a likelihood."""

    def __init__(self, node) -> None:
        import numpy as np
        from filterpy.kalman import ExtendedKalmanFilter

        self._np, self._filter = np, ExtendedKalmanFilter(5, 2)
        self._filter.x = np.zeros(5)
        self._publisher = node.create_publisher(Float64, "log_likelihood", 10)
        self._time, self._origin = None, None

    def __call__(self, message) -> None:
        np, ekf = self._np, self._filter
        time = message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec
        dt, self._time = max(0.0, time - (self._time or time)), max(time, self._time or time)
        ekf.F = np.eye(5)
        ekf.F[:3, 3:] = dt * np.array([[math.cos(ekf.x[2]), 0], [math.sin(ekf.x[2]), 0], [0, 1]])
        ekf.Q = dt * np.diag([0.01, 0.01, 0.01, 1.0, 1.0])
        ekf.predict()
        rows, z, variance = self._measurement(message)
        h = np.eye(5)[rows]
        ekf.update(np.array(z), lambda _: h, lambda x: h @ x, variance * np.eye(len(rows)))
        self._publisher.publish(Float64(data=float(ekf.log_likelihood)))

    def _measurement(self, message):
        if hasattr(message, "angular_velocity"):
            return [4], [message.angular_velocity.z], 1e-4
        if hasattr(message, "twist"):
            return [3, 4], [message.twist.twist.linear.x, message.twist.twist.angular.z], 1e-3
        latitude, longitude = self._origin = self._origin or (message.latitude, message.longitude)
        east = (message.longitude - longitude) * math.cos(math.radians(latitude))
        return [0, 1], [_METRES_PER_DEGREE * d for d in (east, message.latitude - latitude)], 1.0


def main() -> None:
    rclpy.init()
    _, name, *topics = remove_ros_args()
    node = rclpy.create_node(name)
    callback = Textbook(node) if name == "textbook" else lambda _: None
    qos = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
    for topic, kind in (word.split("=") for word in topics):
        node.create_subscription(interface(kind), topic, callback, qos)
    try:
        rclpy.spin(node)
    except Exception:  # A signal ends the context, at any point of the executor's work.
        if rclpy.ok():
            raise


if __name__ == "__main__":
    main()
