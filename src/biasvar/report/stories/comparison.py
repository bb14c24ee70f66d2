"""The story of a comparison: the ranking, and then each model's parts."""

from biasvar.core.estimate import Estimate
from biasvar.core.reading import Reading
from biasvar.report.stories.common import opening
from biasvar.report.stories.parts import part_words, standing
from biasvar.report.stories.scores import Score, meaning
from biasvar.report.stories.story import Story, StoryTable
from biasvar.report.wording import Format, capital, distinct_names, estimate, like, listing, term_names
from biasvar.tables.comparison_result import Comparison
from biasvar.tables.decomposition_result import Decomposition
from biasvar.tables.inference.forecast import MORE

_LONGEST_NAME = 32
_VERDICTS = {"bias": "underfits", "variance": "overfits"}


class Standings:
    """The models from the best down, with their scores and their gaps as they are read."""

    def __init__(self, comparison: Comparison) -> None:
        best = comparison.decompositions[comparison.best]
        order = sorted(comparison.decompositions, key=lambda name: comparison.differences[name].value)
        self.splits: dict[str, Decomposition] = {name: comparison.decompositions[name] for name in order}
        self.labels = dict(zip(order, distinct_names(order, _LONGEST_NAME), strict=True))
        self.reading = Reading.of(comparison.scoring or best.loss_label)
        # 0.1.0 ranked by the error, and kept no scores.
        scores = {name: comparison.scores.get(name, split.error).value for name, split in self.splits.items()}
        lead = scores[comparison.best]
        self.scores = {name: self.reading.value(score) for name, score in scores.items()}
        self.gaps = {name: self._gap(lead, comparison.differences[name]) for name in order}
        self.form: Format = self.reading.format(lead, *(scores[name] for name in order if name not in comparison.tied))

    def gap_format(self, name: str) -> Format:
        """That of the scores, unless the gap would vanish in it."""
        gap = self.gaps[name]
        return self.form if self.form(gap.value) != self.form(0) else like(max(gap.high, -gap.low), 2)

    def _gap(self, lead: float, difference: Estimate) -> Estimate:
        if not self.reading.is_root:
            return difference
        return Estimate(
            *(self.reading.value(lead + end) - self.reading.value(lead) for end in vars(difference).values())
        )


def of_comparison(comparison: Comparison) -> Story:
    standings, best = Standings(comparison), comparison.decompositions[comparison.best]
    return Story(
        **opening(comparison, "Comparison"),
        headline=_headline(comparison, standings),
        lines=tuple(
            filter(None, [_with_more_data(comparison, standings), meaning(standings.reading.name, comparison)])
        ),
        ranking=_ranking(comparison, standings),
        table=_parts(comparison, standings),
        bars_notes=(f"For {standings.labels[comparison.best]}: {_standing(best, standings)}",),
    )


def _standing(best: Decomposition, standings: Standings) -> str:
    score = Score.of_terms(best)
    now = standing(best, score)
    return " ".join(filter(None, [now.lead, now.words, now.detail * (score.name != standings.reading.name)]))


def _headline(comparison: Comparison, standings: Standings) -> str:
    tied = [standings.labels[name] for name in standings.splits if name in comparison.tied and name != comparison.best]
    score = standings.form(standings.scores[comparison.best])
    lead = f"{standings.labels[comparison.best]} has the best {standings.reading.name}, {score}"
    if not tied:
        return f"{lead}, and its lead is more than chance."
    return f"{lead}, but {listing(tied, 4)} {'is' if len(tied) == 1 else 'are'} statistically tied with it."


def _with_more_data(comparison: Comparison, standings: Standings) -> str:
    ahead = comparison.best_with_more_data
    if ahead is None or ahead == comparison.best:
        return ""
    return f"With {MORE} times the {comparison.unit}, {standings.labels[ahead]} is forecast to lead."


def _ranking(comparison: Comparison, standings: Standings) -> StoryTable:
    def mark(name: str) -> str:
        return "best" if name == comparison.best else "tied" if name in comparison.tied else "worse"

    rows = tuple(
        (
            label,
            standings.form(standings.scores[name]),
            mark(name),
            "" if name == comparison.best else estimate(standings.gaps[name], standings.gap_format(name)),
        )
        for name, label in standings.labels.items()
    )
    header = ("Model", capital(standings.reading.name), "Rank", "Behind by (90% interval)")
    marked = tuple(place for place, name in enumerate(standings.labels) if name in comparison.tied)
    return StoryTable("Ranking", header, rows, marked, words=(0, 2))


def _parts(comparison: Comparison, standings: Standings) -> StoryTable:
    best = standings.splits[comparison.best]
    names = term_names(best.loss)
    if best.has_only_bounds:
        names |= {"bias": f"{names['bias']}, at least", "noise": "Noise, at most"}

    def row(name: str, split: Decomposition) -> tuple[str, ...]:
        # A model that errs far more than the best needs fewer decimals.
        form = like(max(best.error.value, split.error.value / 10), 3)
        parts = zip(names, (split.bias2, split.variance, split.noise), strict=True)
        verdict = [_VERDICTS.get(word, word) for word in [comparison.verdicts.get(name)] if word]
        figures = (part_words(term, part.value, form) for term, part in parts)
        return standings.labels[name], form(split.error.value), *figures, *verdict

    header = ("Model", "Error", *names.values(), *["Verdict"] * bool(comparison.verdicts))
    rows = tuple(row(*pair) for pair in standings.splits.items())
    return StoryTable(f"Each model's {best.loss_label}, and its parts", header, rows, words=(0, 5))
