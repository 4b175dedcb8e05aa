"""The search's parts, on problems whose answers are known."""

import pytest
import torch
from torch.testing import assert_close

from rdd_core.search import niches
from rdd_core.search.archive import Archive
from rdd_core.search.diversity import distinct
from rdd_core.search.fitness import Fitness, merit, on_front


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def archive_of(fitness, size, radius=0.2):
    return Archive(
        lambda z: (fitness(z), z / radius), torch.randn(500, size, generator=seeded()), 4096
    )


@pytest.mark.parametrize("seed", range(3))
def test_distinct_equals_the_plain_greedy_loop(seed):
    points, kept = torch.rand(1300, 3, generator=seeded(seed)).double(), []
    for index, point in enumerate(points):
        if not kept or (points[kept] - point).norm(dim=1).min() > 0.12:
            kept.append(index)
    assert distinct(points, 0.12).tolist() == kept
    assert distinct(points, 0.12, most=7).tolist() == kept[:7]


def test_the_front_is_what_nothing_dominates():
    gains = torch.rand(200, 2, generator=seeded())
    dominated = (gains[None] > gains[:, None]).all(2).any(1)
    assert torch.equal(on_front(gains), ~dominated)


def test_merit_is_zero_on_the_front_and_positive_in_its_gaps():
    front = torch.tensor([[0.0, 1.0], [1.0, 0.0]])
    gains = torch.tensor([[0.0, 1.0], [0.4, 0.4], [-0.1, 0.8], [1.5, -9.0]])
    assert_close(merit(gains, front), torch.tensor([0.0, 0.4, -0.1, 0.5]))


def test_feasible_members_lead_whatever_the_others_gain():
    archive = archive_of(lambda z: Fitness(10 * z[:, :1], z[:, :1]), 2)
    feasible = archive.members.penalties == 0
    assert feasible.int().diff().max() == 0 and feasible[0] and not feasible[-1]
    assert torch.pdist(archive.niches.signatures).min() > 1 - 1e-4


def test_climbing_finds_an_ill_conditioned_optimum_on_two_limits():
    weights = torch.logspace(0, 2, 8)

    def fitness(z):
        return Fitness(-(weights * z**2).sum(1, keepdim=True) / 100, 1 - z[:, :2])

    archive = archive_of(fitness, 8)
    list(niches.climb(archive, 40_000, seeded(), 0.7))
    assert_close(archive.members.vectors[0], torch.tensor([1.0, 1] + [0] * 6), atol=0.01, rtol=0)


def test_two_objectives_climb_to_the_segment_between_their_optima():
    ends = torch.tensor([[1.0, 0, 0, 0], [-1.0, 0, 0, 0]])
    archive = archive_of(lambda z: Fitness(-(torch.cdist(z, ends) ** 2), z[:, :0]), 4, radius=0.05)
    list(niches.climb(archive, 30_000, seeded(), 0.7))
    front = archive.members.vectors[on_front(archive.members.gains)]
    assert front[:, 1:].norm(dim=1).median() < 0.05
    assert front[:, 0].min() < -0.9 and front[:, 0].max() > 0.9


def test_spreading_fills_the_good_region():
    archive = archive_of(lambda z: Fitness(-z.norm(dim=1, keepdim=True), z[:, :0]), 3)

    def filled():
        return int((archive.niches.gains >= -0.7).sum())

    before = filled()
    list(niches.spread(archive, 20_000, torch.tensor(-0.7), seeded()))
    # Balls of radius 0.2 must cover one of radius 0.7 before it is full: over 3.5³ of them.
    assert before < 3.5**3 < filled() / 2


def test_climbing_starts_again_once_it_has_settled():
    def fitness(z):  # twenty shallow hills, and one of twice their height at the last start
        tops = torch.ones(21).index_fill(0, torch.tensor(20), 2)
        return Fitness((tops - 2 * torch.cdist(z, hills) ** 2).amax(1, keepdim=True), z[:, :0])

    hills = torch.arange(21.0)[:, None] * 5
    starts = hills + torch.linspace(0.1, 2.2, 21)[:, None]
    archive = Archive(lambda z: (fitness(z), z), starts, 4096)
    assert starts[-1] not in archive.members.vectors[:16]  # as many as run at once
    list(niches.climb(archive, 90_000, seeded(), 0.002))
    assert archive.members.gains[0].item() > 1.5  # which only the highest hill reaches
