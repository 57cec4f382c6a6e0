"""Brings a curious agent's map and plan up to date, with MapAgent's value iteration."""

import numpy as np

from sensorimotor_agents.curiosity.choice import interest_in
from sensorimotor_agents.curiosity.moves import move_of
from sensorimotor_agents.curiosity.places import ending_chance, map_steps
from sensorimotor_agents.curiosity.planner import Plan, payoff
from sensorimotor_agents.curiosity.ranges import scale
from sensorimotor_agents.curiosity.state import AgentState
from sensorimotor_agents.maps.graph.capacity import with_room
from sensorimotor_agents.planning.mdp import iterate_values, unpaid_mdp
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import kernel

_FREE_PLACES, _STEPS_A_MOVE = 32, 8
"""Beyond the first few, a map gets a place only when it has had so many steps for each move."""
_LEAST_WAIT, _LONGEST_WAIT, _WAITS_A_LIFE, _LINKS_A_WAIT = 10, 200, 20, 16
_TOLERANCE = 1e-3


def refreshed(agent: AgentState, context_size: int) -> AgentState:
    """Returns the agent with room in its map, and with a new map and plan if those are due."""
    plan, tally = agent.plan, agent.plan.tally[0]
    is_due = tally["steps"] >= tally["replan_at"]
    if is_due and tally["steps"] >= tally["remap_at"]:
        plan = _remapped(plan)
    places = plan.places._replace(graph=with_room(plan.places.graph))
    agent = agent._replace(plan=plan._replace(places=places))
    if is_due:
        interests = np.zeros((places.graph.tally["nodes"][0], plan.outlook.shape[1]))
        _appraise(agent, np.zeros(context_size), interests)
        _replan(agent.plan, interests)
    return agent


def _remapped(plan: Plan) -> Plan:
    tally, size, moves = plan.tally.copy(), len(plan.moves), plan.outlook.shape[1]
    steps = int(tally["steps"][0])
    kept = np.arange(max(steps - size, 0), steps) % size
    budget = min(_FREE_PLACES + len(kept) // (_STEPS_A_MOVE * moves), len(plan.values) // 2)
    places = map_steps(plan.before[kept], plan.moves[kept], plan.after[kept], budget)
    tally["remap_at"] = steps + min(steps // 3, size // 2)
    return plan._replace(tally=tally, places=places, values=np.zeros_like(plan.values))


def _replan(plan: Plan, interests: Array) -> None:
    tally, nodes, (count, moves) = plan.tally[0], plan.places.graph.nodes, interests.shape
    mdp, discount = unpaid_mdp(plan.places.graph, moves)[0], float(tally["discount"])
    mdp = mdp._replace(endings=ending_chance(nodes)[mdp.targets])
    payoffs, values = np.full(mdp.tries.shape, -np.inf), np.zeros(len(nodes))
    payoffs[:count], values[:count] = payoff(interests, mdp.tries[:count]), plan.values[:count]
    # An untried move is taken to lead to the best that is known, for ever.
    tally["hope"] = payoffs[mdp.tries > 0].max(initial=0) / (1 - discount)
    tally["restart"] = (nodes["starts"] * values).sum() / max(nodes["starts"].sum(), 1)
    beyond = np.where(mdp.tries > 0, tally["restart"] * mdp.mean(mdp.endings), tally["hope"])
    iterate_values(mdp, payoffs + discount * beyond, discount, values, _TOLERANCE)
    plan.values[:count] = values[:count]
    wait = min(tally["steps"] // _WAITS_A_LIFE, _LONGEST_WAIT)
    tally["replan_at"] = tally["steps"] + max(wait, _LEAST_WAIT, len(mdp.targets) // _LINKS_A_WAIT)


@kernel
def _appraise(agent: AgentState, context: Array, interests: Array) -> None:
    """Finds the highest interest of each move at each place."""
    plan, sensors = agent.plan, agent.ranges.shape[1]
    for place in range(len(interests)):
        scale(agent.ranges, plan.places.readings[place], context[:sensors], True)
        for command in plan.commands:
            move = move_of(plan.bins, agent.levels, command)
            interests[place, move] = max(
                interests[place, move], interest_in(agent, context, command)
            )
