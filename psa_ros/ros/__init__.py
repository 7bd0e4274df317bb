"""Everything that needs ROS 2: the node, and the tools that talk to it."""

from psa_ros.errors import UserError

try:
    import rclpy  # noqa: F401

    from psa_ros.msg import Status

    Status.__import_type_support__()
except Exception as error:  # ROS has its own exception for libraries that do not load.
    raise UserError(
        f"this command needs ROS 2 ({error}): source a workspace with psa_ros built in it, "
        'or install it with pip and its "ros" extra, which takes make and a C++ compiler'
    ) from error
