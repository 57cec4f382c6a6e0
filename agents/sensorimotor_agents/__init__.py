"""Learners for any Gymnasium env: sensorimotor maps, curious agents, and wrappers for both.

Each name is loaded on first use, so that a program pays only for the libraries that it needs.
"""

lazy from sensorimotor_agents.bench.running import benchmark as benchmark
lazy from sensorimotor_agents.core.limits import NodeLimitWarning as NodeLimitWarning
lazy from sensorimotor_agents.curiosity.cbim import CBIM as CBIM
lazy from sensorimotor_agents.curiosity.experts import ElmanExpert as ElmanExpert
lazy from sensorimotor_agents.curiosity.experts import LocalExperts as LocalExperts
lazy from sensorimotor_agents.curiosity.memory import MemoryExperts as MemoryExperts
lazy from sensorimotor_agents.curiosity.planner import MapPlanner as MapPlanner
lazy from sensorimotor_agents.curiosity.progress import WindowedProgress as WindowedProgress
lazy from sensorimotor_agents.curiosity.reducible import ReducibleError as ReducibleError
lazy from sensorimotor_agents.curiosity.regions import GasRegions as GasRegions
lazy from sensorimotor_agents.curiosity.tree import ErrorRegions as ErrorRegions
lazy from sensorimotor_agents.curiosity.variants import FixWinCBIM as FixWinCBIM
lazy from sensorimotor_agents.curiosity.variants import MemoryCBIM as MemoryCBIM
lazy from sensorimotor_agents.curiosity.variants import MonoCBIM as MonoCBIM
lazy from sensorimotor_agents.drawing.gif import save_gif as save_gif
lazy from sensorimotor_agents.evaluation.bayes import bayes_accuracy as bayes_accuracy
lazy from sensorimotor_agents.evaluation.limits import optimal_return as optimal_return
lazy from sensorimotor_agents.evaluation.limits import prediction_floor as prediction_floor
lazy from sensorimotor_agents.evaluation.metrics import forecast_error as forecast_error
lazy from sensorimotor_agents.evaluation.metrics import links_found as links_found
lazy from sensorimotor_agents.evaluation.metrics import purity as purity
lazy from sensorimotor_agents.evaluation.metrics import score_map as score_map
lazy from sensorimotor_agents.evaluation.metrics import (
    sensorimotor_link_error as sensorimotor_link_error,
)
lazy from sensorimotor_agents.evaluation.playground import score_curiosity as score_curiosity
lazy from sensorimotor_agents.evaluation.runner import Runner as Runner
lazy from sensorimotor_agents.evaluation.sweeps import sweep_curiosity as sweep_curiosity
lazy from sensorimotor_agents.evaluation.sweeps import sweep_maps as sweep_maps
lazy from sensorimotor_agents.evaluation.walks import PaperWalker as PaperWalker
lazy from sensorimotor_agents.evaluation.walks import Walk as Walk
lazy from sensorimotor_agents.evaluation.walks import paper_walk as paper_walk
lazy from sensorimotor_agents.evaluation.walks import random_walk as random_walk
lazy from sensorimotor_agents.logs.mapping import map_log as map_log
lazy from sensorimotor_agents.logs.reading import read_log as read_log
lazy from sensorimotor_agents.maps.base import SensorimotorMap as SensorimotorMap
lazy from sensorimotor_agents.maps.belief.map import BeliefMap as BeliefMap
lazy from sensorimotor_agents.maps.growing.gng import GNG as GNG
lazy from sensorimotor_agents.maps.growing.gwr import GWR as GWR
lazy from sensorimotor_agents.maps.growing.tgng import TGNG as TGNG
lazy from sensorimotor_agents.maps.growing.tmgwr import TMGWR as TMGWR
lazy from sensorimotor_agents.papers.figures.curiosity import (
    plot_forecast_errors as plot_forecast_errors,
)
lazy from sensorimotor_agents.papers.figures.maps import plot_map_scores as plot_map_scores
lazy from sensorimotor_agents.papers.reproduce import reproduce as reproduce
lazy from sensorimotor_agents.planning.history import EpisodeHistory as EpisodeHistory
lazy from sensorimotor_agents.planning.map_agent import MapAgent as MapAgent
lazy from sensorimotor_agents.wrappers.curiosity import CuriosityWrapper as CuriosityWrapper
lazy from sensorimotor_agents.wrappers.mapping import MapWrapper as MapWrapper
lazy from sensorimotor_agents.wrappers.native import make_native_vec_env as make_native_vec_env
lazy from sensorimotor_agents.wrappers.sb3 import VecCuriosityWrapper as VecCuriosityWrapper
lazy from sensorimotor_agents.wrappers.sb3 import VecMapWrapper as VecMapWrapper

# `import *` and `help` load every name that is listed, and those of vector envs need an extra.
__all__ = [name for name in globals() if name[0] != "_" and "vec" not in name.lower()]


def __dir__() -> list[str]:
    return list(__all__)
