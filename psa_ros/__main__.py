"""``python -m psa_ros`` is ``psa``."""

from psa_ros.cli.main import main

if __name__ == "__main__":
    main()
