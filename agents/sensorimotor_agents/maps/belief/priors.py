"""BeliefMap's constants: what it believes before any reading, and how much work it may do.

Lengths are in map units, in which neighbouring places are about 1 apart. Costs are in nats.
"""

# Priors on readings
LEAST_DEVIATION = 0.01  # of any sensor, as a share of its usual change
OUTLIER_VARIANCE, OUTLIER_SHARE, MISREAD_SHARE = 0.25, 0.1, 0.01
MISREAD_CREDIT = 0.6  # the share of misreads that count, since too small a map also finds many
RARE, MOST_NOISE = 1e-4, 0.45  # the least share of anything, and the most of outliers or misreads
PRIOR_READINGS = 10  # what the old estimate of the noise is worth
MOST_READINGS = 200  # behind a prototype, so that it can follow a slow change
TAIL = 6  # deviations of a squared distance, within which an inlier nearly always lies

# Priors on places
REACH = 0.5  # no node is born this near to another
SLACK = 0.005  # the variance by which a shift may miss a node, beyond what is known of the two
FARTHEST_BIRTH = 2.0  # from all nodes, in extents of the map
GHOST_VISITS = 8  # to a node, after which an unconfirmed neighbour is more doubtful than not
DISTINCT = 6  # places are distinct if they are this many times their noise apart
STEPS_A_NODE = (
    16,
    5,
)  # the fewest for a new map, and for the present one, if places are not distinct
TRAILING = 1.5  # the spacing of clusters along a path, in their radii
HARD_CORE = 0.75  # the share of a given resolution within which no node is born
FIRST_RADIUS = 0.15  # of the first clusters, as a share of the usual change

# Priors on transitions
CONCENTRATION = 0.3  # how many tries of an action the chance of a new outcome is worth
DISCOUNT = 0.9  # taken from each link's count, so that a step is not explained by itself
CHANGE = 0.002  # the chance that the world has changed under a well-tried action
MISS, IMPLAUSIBLE = 0.02, 1e-5  # the least chance of a miss, and that of a run which drops a link
SLIP, MOVE = 0.25, 0.75  # the most that an action is first taken to slip, and its chance to move
BACK = 0.5  # the share of the jumps from a new place that lead back to the one before
LIKELY = 0.15  # the share of its action's usual moves from which a link is shown
FORK_SHARE, FORK_COUNT = 0.1, 3  # from which an action's second outcome is no accident

# The score
PAIR_COST = 0.25  # of an action's first link at a node; each further one costs log(nodes)
MOST_LINK_COST = 0.5  # for each try, in comparing looks, which random outcomes do not make wrong
MARGIN = 10.0  # that a change must gain, since a score comes from a sampled path
STEP_MARGIN = 0.005  # that it must gain at each step, to be worth pursuing further
CLONE_GAIN = 0.1  # the share of its cost that a clone must earn at once; EM finds the rest
SHARPENING = 3  # the power to which a promising proposal's chances are raised, between passes
MIXING = 0.3, 0.05  # how often a link forgets its clone, at the start of a split
TWIST, HOPS = 0.2, 4  # how often it swaps it, if it is within so many links of a join and a fork

# Priors on what is unexplained
CROWDED, RETURNS = 3, 0.02  # so few steps a node are too few, without this share of exact returns
JUMPY, NEWS = 0.15, 0.02  # shares of jumps that call for dead reckoning, and for new shifts
GATHERING = 3  # deviations by which a node's odd readings may exceed twice the usual
NODES_A_FLAW = 500  # a large map always has a few flaws, which do not pay for a search
MOSTLY = 0.75  # the share of steps from which births, outliers or stays are not the exception
GROWTH = 0.002  # the share of births that may mean that a sensor drifts
SETBACK = 1.0  # a fall of the mean log-likelihood, for each root of a sensor, that is a change

# Budgets of the filter
LAG, SURE = 14, 0.995  # the most steps that learning waits, and the chance from which it does not
CUTOFF = 1e-5  # a hypothesis this much less likely than the best is dropped
WIDTH, NEW_PLACES = 256, 12  # the most hypotheses at a step, and the most that have no node
MOST_OUTCOMES = 24  # links of one action at one node
START_NODES = 64  # the usual starts that are considered, whatever an episode's first reading
FEW_ACTIONS, MOST_SHIFTS = 16, 64  # the most that may slip into each other, and that get a shift
FEW_SENSORS = 8  # the most on which a shift may depend

# Budgets of the reviews
UNITS, SHIFTS, YOUNG = (2, 8), (30, 100), 1000  # when those are found, and when youth ends
REVIEWS = 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 7, 10  # times YOUNG, and each later power of ten
CHECKS = 4  # looks at whether the map is lost, in as many steps as it has kept
KEPT_STEPS, KEPT_VALUES, MOST_PAIRS = 2**19, 2**24, 2**24  # the most that a search takes
SAMPLE, STEPS_A_LOOK = 2048, 64  # the fewest steps on which looks are compared, and for each
HYPOTHESES_A_STEP, SPARE_HYPOTHESES = 32, 2**16  # kept while a path is sampled
MERGE_SAMPLES, RELATED = 100, 1e-3  # visits at which a state meets rivals this likely
EM_STEPS, PASSES, RESTARTS = 20, 12, 6  # of an inner EM, for a proposal, and for a block's split
FEW_STATES, MANY_VISITS = 24, 1000  # a map that stays so small on so much is also learned afresh
CLONES = (2, 2, 2, 2, 2, 4, 4, 6)  # for each look in those attempts, of which many end in a rut
LONG_EM_STEPS = 400  # of each attempt
PATIENCE = 3  # passes or radii within which a proposal must look like paying
ROUNDS, MOST_RESTS = 40, 2  # the most proposals of a search, and reviews in a row without one
LATEST = 2**15  # steps from which changes are learned, and by which a summary judges
RELOCATION = 200  # the latest steps from which a stream finds its place on a rebuilt map
