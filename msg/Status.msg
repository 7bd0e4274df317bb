# The verdict on the robot. Sent every cycle, so it is also the monitor's heartbeat.

uint8 UNKNOWN=0   # no data yet, or nothing that can be cross-checked
uint8 OK=1        # the pose can be trusted
uint8 DEGRADED=2  # a channel is bad and the rest carry the pose, or the pose nears its tolerance
uint8 FAILED=3    # the pose cannot be trusted

# As in ProficiencyStamped.
uint8 CAUSE_NONE=0
uint8 CAUSE_JUMP=1
uint8 CAUSE_BIAS=2
uint8 CAUSE_DRIFT=3
uint8 CAUSE_NOISE=4
uint8 CAUSE_FROZEN=5
uint8 CAUSE_SILENT=6
uint8 CAUSE_INVALID=7
uint8 CAUSE_CLOCK=8
uint8 CAUSE_LOW_PROFICIENCY=9
uint8 CAUSE_LOST=10
uint8 CAUSE_OVERCONFIDENT=11
uint8 CAUSE_UNCHECKED=12
uint8 CAUSE_OVERLOAD=13

std_msgs/Header header  # the time of the cycle, and the robot's base frame
uint8 state             # UNKNOWN to FAILED
uint8 cause             # a CAUSE_ constant
string[] suspects       # the channels to blame
bool ambiguous          # the data cannot tell which of the suspects is wrong
bool learning           # a sensor's model is still being learned
float64 pose_error      # m by which the position may be wrong now
string[] reactions      # the names of the reactions in force
string message          # the verdict as a sentence
