"""Tells a robot when its localization cannot be trusted, and which sensor is to blame."""

from pkgutil import extend_path

# psa_ros.msg is generated into the install folder, which a checkout on the path would hide.
__path__ = extend_path(__path__, __name__)
