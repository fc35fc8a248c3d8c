import numpy as np

import nnviz.authoring as nn


class Look(nn.Phase):
    def __init__(self, x):
        self.x = x


class Move(Look):
    pass


class Mean(nn.Model):
    def __init__(self, data, settings, rng):
        super().__init__(data, settings, rng)
        self.w = rng.normal(size=len(data.features))

    @property
    def parameters(self):
        return {"w": self.w}

    def step(self, number):
        x = self.data.train.inputs[number % self.steps_per_epoch]
        yield Look(x)
        self.w += (x - self.w) / (number + 1)
        yield Move(x)

    def predict(self, inputs):
        return np.tile(self.w, (len(inputs), 1))

    def score(self, rows):
        return {"loss": np.mean((rows.inputs - self.w) ** 2)}

    def answer(self, inputs):
        return {"distance": np.linalg.norm(inputs - self.w, axis=1)}


class MeanPresenter(nn.Presenter):
    def explain(self):
        if not isinstance(self.phase, Move):
            return nn.Explanation((), "A row is presented.")
        (i,) = self.picked("w", len(self.model.w))
        x, t = nn.Var(nn.Symbol("x", i + 1), self.phase.x[i]), nn.Var(nn.Symbol("t"), self.step + 1)
        old, new = (nn.Var(nn.Symbol("w", i + 1), w[i]) for w in (self.before["w"], self.model.w))
        return nn.Explanation((nn.Formula(new, old + (x - old) / t, "←"),), "The weight moves towards the row.")


KIND = nn.Kind(
    title="Running mean",
    summary="One unit that learns the mean of its inputs.",
    model=Mean,
    presenter=MeanPresenter,
    settings=[nn.EPOCHS],
    datasets=["watermelon-4.0", "square"],
    charts=[nn.ERROR],
    needs=nn.Needs(scale="none"),
)
