# How well one channel is predicted, and whether its model still fits.
# Sent every cycle. Every number is finite.

uint8 UNKNOWN=0   # no data yet
uint8 OK=1        # predicted as well as required, and the model fits
uint8 DEGRADED=2  # the fit is rejected or proficiency is low, within tolerance so far
uint8 FAILED=3    # wrong beyond tolerance, frozen, invalid or silent

uint8 CAUSE_NONE=0
uint8 CAUSE_JUMP=1             # a sudden step
uint8 CAUSE_BIAS=2             # a steady offset or wrong gain
uint8 CAUSE_DRIFT=3            # an error that grows
uint8 CAUSE_NOISE=4            # more, less or other noise than the model has
uint8 CAUSE_FROZEN=5           # the value stands still when it should not
uint8 CAUSE_SILENT=6           # no usable message for too long
uint8 CAUSE_INVALID=7          # NaN, an impossible value or a broken covariance
uint8 CAUSE_CLOCK=8            # the stamps or the clock are wrong
uint8 CAUSE_LOW_PROFICIENCY=9  # honest, but too uncertain
uint8 CAUSE_LOST=10            # no pose within tolerance explains the scans
uint8 CAUSE_OVERCONFIDENT=11   # an estimator claims more than its predictions earn
uint8 CAUSE_UNCHECKED=12       # nothing to cross-check against
uint8 CAUSE_OVERLOAD=13        # the monitor itself cannot keep up

std_msgs/Header header  # the time of the cycle, and the robot's base frame
string channel          # the name in the parameter file
uint8 state             # UNKNOWN to FAILED
uint8 cause             # a CAUSE_ constant
string detail           # the cause in words, or why the channel is silent

bool valid      # false: nothing current is scored, the scores are 0 and the arrays empty
bool learning   # the sensor's model is still being learned; only gross faults show
bool probation  # the fault has ended, and the channel is not yet trusted again
float64 age     # s since the last usable observation; -1 before the first

float64 proficiency    # det(J)^(1/d), in 1 / (the axes' unit)^2
float64 efficiency     # proficiency over that of the sensor's noise alone, 0 to 1
float64 kl_divergence  # nats a sample between the model and the recent data
float64 p_value        # of the fit over all windows, 0 to 1
float64 alarm_ratio    # the test statistic over its threshold: 1 is an alarm

string[] axes              # x, y, z, range in m; yaw in rad; vx, vy, vz in m/s; yaw_rate in rad/s
float64[] innovation       # observed minus predicted, in each axis's unit
float64[] bound            # sqrt(diag(J^-1)): no predictor's error is smaller, in each axis's unit
float64[] spread           # the predictive standard deviation, in each axis's unit
float64[] detectable_bias  # the smallest fault that would be found now, in each axis's unit
float64[] information      # J, row-major, in 1 / (unit of the row * unit of the column)
string[] unchecked         # axes that nothing else observes

string fault_axis        # the axis of the fault's size; empty if there is none
float64 fault_size       # in that axis's unit
float64 fault_size_low   # the 95% interval's lower end, in that unit
float64 fault_size_high  # and its upper end

uint64 received  # messages since the node was configured
uint64 late      # of those, too late to use
uint64 invalid   # of those, garbage
uint64 dropped   # messages lost because the monitor could not keep up
