"""Who works with whom, who writes, and what each person cares about."""

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

_TEAM_SIZES = (5, 16)
_TEAMS_PER_DEPARTMENT = 4
# The team's subject, its department's, and one of the person's own.
_INTEREST_PRIOR = (12.0, 5.0, 3.0)


def skewed_ranks(sizes: Integers | int, count: int, random: np.random.Generator) -> Integers:
    """Ranks below `sizes`, with a chance close to 1 / (rank + 2.5): Zipf's law."""
    ranks: Integers = (2 * (sizes / 2 + 1) ** random.random(count) - 2).astype(np.int64)
    return ranks


class Staff:
    """People are numbered team by team, and the first of a team is its manager."""

    def __init__(
        self, people: int, contributors: int, subjects: int, random: np.random.Generator
    ) -> None:
        ends = np.cumsum(random.integers(*_TEAM_SIZES, people // _TEAM_SIZES[0] + 1))
        self.team_bounds = np.concatenate([[0], ends[ends < people - 1], [people]])
        teams = len(self.team_bounds) - 1
        self.team = np.repeat(np.arange(teams), np.diff(self.team_bounds))
        self.department = self.team // _TEAMS_PER_DEPARTMENT
        self.department_bounds = np.append(self.team_bounds[:-1:_TEAMS_PER_DEPARTMENT], people)

        team_subject = np.resize(random.permutation(subjects), teams)
        department_subject = random.integers(subjects, size=teams)
        own_subject = random.integers(subjects, size=people)
        self.subjects = np.column_stack(
            [team_subject[self.team], department_subject[self.department], own_subject]
        )
        self.shares = random.dirichlet(_INTEREST_PRIOR, people)

        # Every team gets one writer before any gets a second, as far as the writers go round.
        order = random.permutation(people)
        first_of_team = np.unique(self.team[order], return_index=True)[1]
        order = np.concatenate([order[np.sort(first_of_team)], np.delete(order, first_of_team)])
        self.contributors = order[:contributors]
        activity = random.lognormal(sigma=1.2, size=contributors)
        self.activity = activity / activity.sum()

    def managers(self) -> Integers:
        """Each person's manager. Person 0 heads the organisation, and gets themselves."""
        everyone = np.arange(len(self.team))
        manager: Integers = self.team_bounds[self.team]
        manager = np.where(manager == everyone, self.department_bounds[self.department], manager)
        # Heads of department form a tree, so that no hub grows with the organisation.
        above = self.department_bounds[np.maximum(self.department - 1, 0) // 8]
        return np.where(manager == everyone, above, manager)

    def draw_contributors(self, count: int, random: np.random.Generator) -> Integers:
        """Positions in `contributors`, in proportion to activity."""
        drawn = np.repeat(np.arange(len(self.activity)), random.multinomial(count, self.activity))
        return random.permutation(drawn)

    def draw_subjects(self, people: Integers, random: np.random.Generator) -> Integers:
        """One subject for each of `people`, in proportion to their interests."""
        passed = self.shares[people, :-1].cumsum(axis=1) < random.random((len(people), 1))
        subjects: Integers = self.subjects[people, passed.sum(axis=1)]
        return subjects

    def draw_contacts(
        self, people: Integers, distance: NDArray[np.float64], random: np.random.Generator
    ) -> Integers:
        """Someone else for each: of the team below distance 1, the department below 2, or any."""
        team, department = self.team[people], self.department[people]
        circles = [distance < 1, distance < 2]
        low = np.select(circles, [self.team_bounds[team], self.department_bounds[department]], 0)
        high = np.select(
            circles,
            [self.team_bounds[team + 1], self.department_bounds[department + 1]],
            len(self.team),
        )
        others: Integers = random.integers(low, high - 1)
        return others + (others >= people)
