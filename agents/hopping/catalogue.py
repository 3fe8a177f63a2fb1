"""The built-in policies of the hopping game, by the names that scenarios use."""

from collections.abc import Callable

from rfduel.agents.hopping import textbook
from rfduel.agents.hopping.adaptive.policy import Adaptive
from rfduel.agents.hopping.followers import Follower, HabitLearner
from rfduel.agents.hopping.jammers import IidJammer, MarkovJammer, PeriodicJammer, SweepJammer
from rfduel.agents.hopping.pol import Pol, RandomSensor, Softmax
from rfduel.agents.hopping.policy import JammerBrief, JammerPolicy, SensorBrief, SensorPolicy
from rfduel.agents.hopping.recorded import RecordedJammer

GENIE = "genie"

SENSOR_POLICIES: dict[str, Callable[[SensorBrief], SensorPolicy]] = {
    "adaptive": Adaptive,
    "pol": Pol,
    "softmax": Softmax,
    "random": RandomSensor,
    "ucb": textbook.Ucb,
    "discounted-ucb": textbook.DiscountedUcb,
    "sliding-ucb": textbook.SlidingUcb,
    "thompson": textbook.Thompson,
    "exp3": textbook.Exp3,
    "q-learning": textbook.QLearning,
    "factored": textbook.Factored,
    GENIE: RandomSensor,  # never asked: the conductor, which knows the truth, commands every channel
}

JAMMER_POLICIES: dict[str, Callable[[JammerBrief], JammerPolicy]] = {
    "periodic": PeriodicJammer,
    "sweep": SweepJammer,
    "iid": IidJammer,
    "markov": MarkovJammer,
    "follower": Follower,
    "learner": HabitLearner,
    "recording": RecordedJammer,
}
