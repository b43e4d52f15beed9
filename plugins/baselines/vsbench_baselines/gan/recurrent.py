"""The two recurrent layers. While they train on a CPU they run compiled loops, and otherwise torch's own."""

import torch
from torch import Tensor, nn

State = tuple[Tensor, Tensor]
"""An LSTM's hidden and cell state, each (layers, batch, width)."""


class Lstm(nn.LSTM):
    """Two layers, over (batch, steps, inputs)."""

    def __init__(self, inputs: int, width: int, bidirectional: bool = False) -> None:
        super().__init__(inputs, width, 2, batch_first=True, bidirectional=bidirectional)

    def read(self, x: Tensor) -> tuple[Tensor, State]:
        """The top layer's outputs, and the last state."""
        if self.training and x.is_cpu:
            from vsbench_baselines.gan import compiled  # scoring a video never waits for numba

            out, hidden, cell = compiled.Lstm.apply(1 + self.bidirectional, x, *self._flat_weights)
        else:
            out, (hidden, cell) = self(x)
        return out, (hidden, cell)


class Decoder(nn.Module):
    """An LSTM whose input is a linear map of its own last output.

    With attention, a context joins that input: the encoder's outputs, weighted by their match with a query.
    """

    def __init__(self, width: int, attention: bool) -> None:
        super().__init__()
        self.feedback = nn.Linear(width, width)
        self.lstm = Lstm(2 * width if attention else width, width)
        self.query = nn.Linear(2 * width, width) if attention else None

    def forward(self, encoded: Tensor, state: State) -> Tensor:
        """The top hidden states, of the same shape as `encoded`: (batch, steps, width)."""
        if self.training and encoded.is_cpu:
            from vsbench_baselines.gan import compiled

            decoded: Tensor = compiled.Decode.apply(encoded, *state, *self.parameters())
            return decoded

        output, outputs = torch.zeros_like(encoded[:, :1]), []
        for _ in range(encoded.shape[1]):
            step = self.feedback(output)
            if self.query:
                query = self.query(torch.cat(state[0].unbind(), 1))[:, None]
                step = torch.cat([step, (query @ encoded.mT).softmax(2) @ encoded], 2)
            output, state = self.lstm(step, state)
            outputs.append(output)
        return torch.cat(outputs, 1)
