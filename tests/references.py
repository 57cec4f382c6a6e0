"""Slow, plain versions of the learners, as oracles for the compiled ones."""

import itertools

import numpy as np


def gaussian(a, b, width):
    return np.exp(-np.sum((a - b) ** 2) / (2 * width**2))


class Transitions:
    """Directed links as a dict from (source, target, action) to age."""

    def __init__(self, max_age, by_evidence):
        self.max_age, self.by_evidence = max_age, by_evidence
        self.ages, self.starts = {}, {}

    def record(self, source, target, action):
        """Returns the nodes that this step leaves lonely."""
        ages = self.ages
        peers = [k for k in ages if k[0] == source and (k[2] == action or not self.by_evidence)]
        known = any(k[1] == target for k in peers)
        ages[source, target, action] = 0
        for key in peers if known else ():
            ages[key] = 0 if key[1] == target else ages[key] + 1
        doomed, lonely = [k for k in peers if ages[k] > self.max_age], []
        while doomed:
            key = doomed.pop()
            del ages[key]
            node = key[1]
            if node in (key[0], source, target) or any(k[1] == node != k[0] for k in ages):
                continue
            leaving = [k for k in ages if k[0] == node]
            if self.starts.get(node, 0) < 2 if self.by_evidence else not leaving:
                lonely.append(node)
                doomed += leaving
        return lonely


def tmgwr(m, observations, actions, starts):
    """Algorithm 1. Returns the weights by id, and the links."""
    w, c, ids = {}, {}, itertools.count()
    links, alpha = Transitions(m.max_age, m.prune_by_evidence), m.observation_weight
    last = None
    for t, x in enumerate(observations):
        if starts[t]:
            last, context = None, x
        d = {
            n: alpha * np.sum((x - w[n]) ** 2) + (1 - alpha) * np.sum((context - c[n]) ** 2)
            for n in w
        }
        winner = min(d, key=d.get, default=None)
        novel = winner is None or gaussian(x, w[winner], m.kernel_width) < m.activity_threshold
        if novel and len(w) < m.max_nodes:
            winner = next(ids)
            w[winner], c[winner] = x, context
        else:
            rates = {winner: m.winner_rate}
            for n in {k[1] for k in links.ages if k[0] == winner} - {winner}:
                if np.linalg.norm(x - w[n]) < m.neighborhood_radius:
                    rates[n] = m.neighbor_rate * gaussian(x, w[n], m.kernel_width)
            for n, rate in rates.items():
                w[n], c[n] = w[n] + rate * (x - w[n]), c[n] + rate * (context - c[n])
        context = m.recency * w[winner] + (1 - m.recency) * c[winner]
        if last is None:
            links.starts[winner] = links.starts.get(winner, 0) + 1
        else:
            for n in links.record(last, winner, actions[t - 1]):
                del w[n], c[n]
        last = winner
    return w, set(links.ages)


class Gas:
    """Nodes, and edges as a dict from a pair to its age."""

    def __init__(self, max_age, max_nodes):
        self.max_age, self.max_nodes = max_age, max_nodes
        self.w, self.value, self.edges, self.ids = {}, {}, {}, itertools.count()

    def add(self, x, value):
        n = next(self.ids)
        self.w[n], self.value[n] = x, value
        return n

    def ranked(self, x):
        return sorted(self.w, key=lambda n: np.sum((x - self.w[n]) ** 2))

    def neighbors(self, n):
        return [other for edge in self.edges if n in edge for other in edge - {n}]

    def move(self, n, x, rate):
        self.w[n] = self.w[n] + rate * (x - self.w[n])

    def renew(self, winner, second):
        self.edges[frozenset((winner, second))] = -1
        for n in self.neighbors(winner):
            edge = frozenset((winner, n))
            self.edges[edge] += 1
            if self.edges[edge] > self.max_age:
                del self.edges[edge]
                if not self.neighbors(n):
                    del self.w[n], self.value[n]

    def split(self, a, b, towards, value):
        if len(self.w) >= self.max_nodes:
            return None
        n = self.add((self.w[a] + towards) / 2, value)
        self.edges.pop(frozenset((a, b)), None)
        self.edges |= {frozenset((n, a)): 0, frozenset((n, b)): 0}
        return n

    def links(self):
        return {(a, b, -1) for edge in self.edges for a, b in itertools.permutations(edge)}


class NeuralGas(Gas):
    """Fritzke's steps 1 to 9, inserting only while the mean error is over a threshold."""

    def __init__(self, settings, max_nodes, split_factor, error_decay):
        super().__init__(settings.max_age, max_nodes)
        self.s, self.split_factor, self.decay = settings, split_factor, error_decay
        self.steps, self.mean_error, self.wins = 0, 0.0, {}

    def learn(self, x):
        self.steps += 1
        if len(self.w) < 2:
            known = self.w and np.array_equal(self.w[0], x)
            return 0 if known else self.add(x, 0.0)
        winner, second = self.ranked(x)[:2]
        error = np.sum((x - self.w[winner]) ** 2)
        self.value[winner] += error
        self.mean_error += (1 - self.decay) * (error - self.mean_error)
        self.wins[winner] = self.wins.get(winner, 0) + 1
        quick = getattr(self.s, "quick_start", True) / self.wins[winner]
        self.move(winner, x, max(self.s.winner_rate, quick))
        for n in self.neighbors(winner):
            self.move(n, x, self.s.neighbor_rate)
        self.renew(winner, second)
        due = self.steps % self.s.insertion_interval == 0
        if due and self.mean_error >= self.s.error_threshold and len(self.w) < self.max_nodes:
            q = max(self.value, key=self.value.get)
            f = max(reversed(self.neighbors(q)), key=self.value.get)
            self.value[q] *= self.split_factor
            self.value[f] *= self.split_factor
            self.split(q, f, self.w[f], self.value[q])
        self.value = {n: value * self.decay for n, value in self.value.items()}
        return winner


def gng(m, observations, actions, starts):
    gas = NeuralGas(m, m.max_nodes, m.split_factor, m.error_decay)
    for x in observations:
        gas.learn(x)
    return gas.w, gas.links()


def gwr(m, observations, actions, starts):
    gas = Gas(m.max_age, m.max_nodes)
    for x in observations:
        if len(gas.w) < 2:
            gas.add(x, 1.0)
            continue
        winner, second = gas.ranked(x)[:2]
        gas.renew(winner, second)
        poor = np.exp(-np.linalg.norm(x - gas.w[winner])) < m.activity_threshold
        added = poor and gas.value[winner] < 0.1 and gas.split(winner, second, x, 1.0) is not None
        neighbors = [(n, m.neighbor_rate, 0.1) for n in gas.neighbors(winner)]
        for n, rate, tau in [(winner, m.winner_rate, 0.3), *neighbors]:
            gas.move(n, x, 0 if added else rate * gas.value[n])
            gas.value[n] += tau * 1.05 * (1 - gas.value[n]) - tau
    return gas.w, gas.links()


def tgng(m, observations, actions, starts):
    gas, links = Gas(0, 0), Transitions(m.max_age, m.prune_by_evidence)
    for t, x in enumerate(observations):
        if starts[t]:
            last, error = None, 0
        winner = next(iter(gas.ranked(x)), None)
        if winner is not None:
            error += m.error_weight * (np.linalg.norm(x - gas.w[winner]) - error)
        if (winner is None or error > m.error_threshold) and len(gas.w) < m.max_nodes:
            winner, error = gas.add(x, 0), 0
        else:
            gas.move(winner, x, m.winner_rate)
            for n in {k[1] for k in links.ages if k[0] == winner} - {winner}:
                gas.move(n, x, m.neighbor_rate)
        if last is None:
            links.starts[winner] = links.starts.get(winner, 0) + 1
        else:
            for n in links.record(last, winner, actions[t - 1]):
                del gas.w[n]
        last = winner
    return gas.w, set(links.ages)


def backpropagation(lower, upper, inputs, actual, rate=0.5):
    """One step, in place. Returns the guess and the hidden layer from before it."""
    inputs = np.append(inputs, 1)
    hidden = 1 / (1 + np.exp(-lower @ inputs))
    guess = 1 / (1 + np.exp(-upper @ np.append(hidden, 1)))
    delta = (actual - guess) * (guess * (1 - guess) + 0.1)
    hidden_delta = (delta @ upper[:, :-1]) * (hidden * (1 - hidden) + 0.1)
    upper += rate * np.outer(delta, np.append(hidden, 1))
    lower += rate * np.outer(hidden_delta, inputs)
    return guess, hidden


def cbim(agent, walk, new_network):
    """Learns from a walk with Discrete actions. Yields the error, progress and region of a step."""
    gas = NeuralGas(agent.regions, agent.regions.max_regions, 0.5, 0.995)
    experts, errors, fed_back = {}, {}, agent.experts.memory_size(0)
    for t in range(len(walk.actions) - 1):
        step = np.r_[walk.observations[t], np.eye(agent.motors.count)[walk.actions[t]]]
        if walk.episode_starts[t]:
            context, memory = np.zeros(agent.window * len(step)), np.zeros(fed_back)
        context = np.r_[step, context[: -len(step)]]
        if walk.episode_starts[t + 1]:
            continue
        region, actual = gas.learn(context), walk.observations[t + 1]
        expert = 0 if fed_back else region
        if new := expert not in experts:
            experts[expert] = new_network(expert)
        guess, hidden = backpropagation(*experts[expert], np.r_[context, memory], actual)
        if new:
            upper, target = experts[expert][1], actual.clip(0.1, 0.9)
            upper[:, -1] = np.log(target / (1 - target)) - upper[:, :-1] @ hidden
        memory = hidden[:fed_back]
        past = errors.setdefault(region, [])
        past.append(np.linalg.norm(guess - actual))
        progress = np.mean(past[-25:-10]) - np.mean(past[-15:]) if len(past) >= 25 else 0
        yield past[-1], progress, region


def dense_filter(belief, moves, emissions, actions):
    """The forward algorithm. Returns each step's belief, and the log-likelihood of its reading."""
    beliefs, log_likelihoods = [], []
    for emission, action in zip(emissions, actions, strict=False):
        belief = belief @ moves[action] * emission
        log_likelihoods.append(np.log(belief.sum()))
        beliefs.append(belief := belief / belief.sum())
    return np.array(beliefs), np.array(log_likelihoods)


def dense_baum_welch(first, steps):
    """The E-step, for the weights of the first states and a matrix of weights for each later step.

    Returns the log-likelihood, the posterior of each step's state, and that of each transition.
    """
    forward, scales = [first / first.sum()], [first.sum()]
    for step in steps:
        scales.append((forward[-1] @ step).sum())
        forward.append(forward[-1] @ step / scales[-1])
    backward = [np.ones(len(first))]
    for step, scale in zip(steps[::-1], scales[::-1], strict=False):
        backward.insert(0, step @ backward[0] / scale)
    forward, backward, scales = map(np.array, (forward, backward, scales))
    pairs = forward[:-1, :, None] * steps * backward[1:, None] / scales[1:, None, None]
    return np.log(scales).sum(), forward * backward, pairs
