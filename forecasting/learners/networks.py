"""The settings of the neural networks. torch is imported only when one is fitted."""

from typing import ClassVar, Literal

from pydantic import Field

from forecasting.learners.base import Examples, Learner, Predictor


class Network(Learner):
    explains: ClassVar[bool] = True
    recurrent: ClassVar[bool]

    units: int = Field(8, ge=1, le=128)
    seeds: int = Field(5, ge=1, le=20)
    epochs: int = Field(150, ge=1, le=5000)
    learning_rate: float = Field(0.01, gt=0, le=1)
    # The learning rate's share that is left at the last epoch.
    decline: float = Field(1.0, gt=0, le=1)
    weight_decay: float = Field(0.01, ge=0)
    loss: Literal["absolute", "squared"] = "absolute"

    def fit(self, examples: Examples) -> Predictor:
        from forecasting.learners.training import train

        return train(self, examples)


class Lstm(Network):
    """An LSTM network"""

    recurrent: ClassVar[bool] = True


class Perceptron(Network):
    """A network with one hidden layer"""

    recurrent: ClassVar[bool] = False
