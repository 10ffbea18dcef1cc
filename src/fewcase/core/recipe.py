"""The recipe: the steps that run inside a fold, and the model that follows them.

With few cases nearly all the work does not depend on the labels. So a recipe first *prepares* each
fold from the features alone, and the prepared fold then *decides* for a whole batch of labellings.
It is only ever shown the labels of its training cases, so it cannot leak the others. *Fitting* a
recipe gives a state that decides about new cases as a fold with the same training cases would.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, Self

from fewcase.core.arrays import Floats, Ints
from fewcase.core.decisions import Decision, Fold, PreparedFold
from fewcase.core.errors import InputError
from fewcase.core.options import FitOptions
from fewcase.core.stored import Stored
from fewcase.core.views import Features, View, as_view


class State(Protocol):
    """What a model learned from one labelling. That of a built-in model is `Stored`."""

    def decide(self, X: Any) -> Decision:
        """The scored decision about new cases."""


class Model:
    """Base of a classifier in two steps. A subclass writes `description`, `prepare` and `learn`."""

    citations: ClassVar[tuple[str, ...]] = ()
    foreign: ClassVar[bool] = False
    """Whether it is another library's estimator, which is refitted and cannot be saved."""
    takes_chances: ClassVar[bool] = False
    """Whether it can learn from each case's chance of each class, shape (n_classes, n_cases): in
    `learn`, in place of the labels, and in its folds' `decide_on`."""
    refits_each_case: ClassVar[bool] = False
    """Whether deciding about one more case costs as much as a fit."""

    @property
    def description(self) -> str:
        """What it is, in words that follow "The model was"."""
        raise NotImplementedError

    @property
    def batched(self) -> bool:
        """Whether many labellings cost little more than one. If not, permuting may stop early."""
        return True

    @property
    def nested(self) -> bool:
        """Whether each labelling needs inner folds. If so, permuting uses fewer repeats."""
        return False

    @property
    def probabilistic(self) -> bool:
        """Whether the scores are probabilities."""
        return True

    @property
    def family(self) -> str | None:
        """Which of the kinds of learning curve that the forecast knows it has, if any."""
        return None

    @property
    def stand_in(self) -> "Model":
        """What runs on many labellings at once: itself, or a quicker model that sees as much."""
        return self

    @property
    def for_regions(self) -> "Model":
        """What runs on each region of an atlas."""
        return self

    def prepare(
        self, X: Any, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator[PreparedFold]:
        """Yield each fold in turn, prepared without labels.

        `X` has shape (n_cases, n_features) and may be float32. `subjects` numbers the rows that
        an inner loop must keep together; None means that rows are independent. Folds may share
        work, such as one Gram matrix, but a fold's decisions must be those of fitting on its
        training rows alone, whichever other folds and held-out cases there are.
        """
        raise NotImplementedError

    def learn(self, X: Any, labels: Ints, subjects: Ints | None) -> State:
        """Learn from one labelling, which holds every class number from 0 up."""
        raise NotImplementedError

    def view_of(self, X: Any) -> View:
        """A user's features, or a view, as this model needs them."""
        view = X if isinstance(X, View) else as_view(X)
        if not view.is_table:
            raise InputError(
                "X must have one row per case and one column per feature; its shape is "
                f"{getattr(view.values, 'shape', (len(view),))}."
            )
        return replace(view, given=None)

    def size_of(self, features: Features) -> int:
        """About how many values a pass over the cases reads."""
        return len(features) * (features.width or 1)

    def takes_as_it_is(self, view: View) -> bool:
        """Whether it deals with this view's words and gaps itself."""
        return False

    def suited_to(self, features: Features, options: FitOptions) -> "Model":
        """This model as the options set it. It may refuse these cases."""
        return self

    def input_of(self, view: View) -> Any:
        """The `X` that a recipe gives to `prepare` and `learn`."""
        return view.for_model


class Fitted(Stored):
    """What a recipe learned: arrays that can be inspected, saved, and applied without a refit."""

    def decide(self, new: Features) -> Decision:
        """The scored decision about new cases."""
        raise NotImplementedError

    @property
    def left_out_logits(self) -> Floats | None:
        """Each training case's, with its subject left out, if fitting gave them for nothing."""
        return None


class Step:
    """Base of what is done inside a fold before the `rest` of the recipe. A frozen dataclass."""

    batched: ClassVar[bool] = True
    probabilistic: ClassVar[bool] = True
    """As for a model; False where this step takes the property away."""
    neutral: ClassVar[bool] = False
    """Whether it only changes how the features are written, and not how the model learns."""

    @classmethod
    def wanted(cls, model: Model, features: Features, options: FitOptions) -> Self | None:
        """The step, if these cases and options call for it."""
        return None

    def applies_to(self, features: Features) -> bool:
        """If not, the features go straight on to the rest."""
        return True

    @property
    def sentence(self) -> str:
        """What it did, for the methods paragraph."""
        raise NotImplementedError

    def renamed(self, name: str) -> str:
        """What results call a model behind this step."""
        return name

    def prepare(
        self, rest: "Recipe", features: Features, folds: Sequence[Fold]
    ) -> Iterator[PreparedFold]:
        raise NotImplementedError

    def fit(self, rest: "Recipe", features: Features, labels: Ints) -> Fitted:
        raise NotImplementedError


class Transform(Step):
    """Base of a step that needs no labels. A subclass writes `learn`."""

    def learn(self, train: Features) -> Callable[[Features], View]:
        """A `Stored` function, which gives any cases' view after this step."""
        raise NotImplementedError

    def prepare(
        self, rest: "Recipe", features: Features, folds: Sequence[Fold]
    ) -> Iterator[PreparedFold]:
        return transformed_folds(self.learn, rest, features, folds)

    def fit(self, rest: "Recipe", features: Features, labels: Ints) -> Fitted:
        transform = self.learn(features)
        fitted = rest.fit(features.with_view(transform(features)), labels)
        return Transformed(transform, fitted, self.neutral)


def transformed_folds(
    learn: Callable[[Features], Callable[[Features], View]],
    rest: "Recipe",
    features: Features,
    folds: Sequence[Fold],
) -> Iterator[PreparedFold]:
    """Each fold of the `rest`, behind what `learn` makes of its training cases."""
    for fold in folds:
        own, n_train = features.take(fold.rows), len(fold.train)
        own = own.with_view(learn(own.take(slice(n_train)))(own))
        yield rest.prepare_alone(own, n_train)


@dataclass(frozen=True)
class Transformed(Fitted):
    transform: Callable[[Features], View]
    rest: Fitted
    neutral: bool = False

    def decide(self, new: Features) -> Decision:
        return self.rest.decide(new.with_view(self.transform(new)))

    @property
    def left_out_logits(self) -> Floats | None:
        return self.rest.left_out_logits if self.neutral else None


@dataclass(frozen=True)
class Learned(Fitted):
    state: State

    def decide(self, new: Features) -> Decision:
        return self.state.decide(new.view.for_model)

    @property
    def left_out_logits(self) -> Floats | None:
        return getattr(self.state, "left_out_logits", None)


@dataclass(frozen=True)
class Summary(Stored):
    """What results and model files say of a recipe."""

    name: str
    probabilistic: bool
    methods: Sequence[str]
    """One sentence for each step that did something, and one for the model."""
    citations: Sequence[str]


@dataclass(frozen=True)
class Recipe:
    """Steps and a model. It holds no cases, and every part of a study reads the same one."""

    name: str
    """Of the model alone."""
    model: Model
    steps: tuple[Step, ...] = ()

    @property
    def batched(self) -> bool:
        return self.model.batched and all(step.batched for step in self.steps)

    @property
    def probabilistic(self) -> bool:
        return self.model.probabilistic and all(step.probabilistic for step in self.steps)

    @property
    def family(self) -> str | None:
        return self.model.family if all(step.neutral for step in self.steps) else None

    @property
    def summary(self) -> Summary:
        name = self.name
        for step in self.steps:
            name = step.renamed(name)
        model = f"The model {self.name} was {self.model.description}."
        methods = [*filter(None, (step.sentence for step in self.steps)), model]
        return Summary(name, self.probabilistic, methods, self.model.citations)

    @property
    def for_regions(self) -> "Recipe":
        model = self.model.for_regions
        return self if model is self.model else replace(self, name=str(model.family), model=model)

    def has(self, kind: type[Step]) -> bool:
        return any(isinstance(step, kind) for step in self.steps)

    def without(self, *kinds: type[Step]) -> "Recipe":
        return replace(self, steps=tuple(s for s in self.steps if not isinstance(s, kinds)))

    def prepare(self, features: Features, folds: Sequence[Fold]) -> Iterator[PreparedFold]:
        """Yield each fold in turn, prepared without labels."""
        if found := self._next_step(features):
            return found[0].prepare(found[1], features, folds)
        return self.model.prepare(self.model.input_of(features.view), folds, features.subjects)

    def prepare_alone(self, features: Features, n_train: int) -> PreparedFold:
        """The one fold that trains on the first cases and holds out the others."""
        return next(self.prepare(features, [Fold.first(n_train, len(features))]))

    def fit(self, features: Features, labels: Ints) -> Fitted:
        if found := self._next_step(features):
            return found[0].fit(found[1], features, labels)
        X = self.model.input_of(features.view)
        return Learned(self.model.learn(X, labels, features.subjects))

    def _next_step(self, features: Features) -> tuple[Step, "Recipe"] | None:
        for place, step in enumerate(self.steps):
            if step.applies_to(features):
                return step, replace(self, steps=self.steps[place + 1 :])
        return None
