"""The model in the manual's picture of an import."""

import torch
from torch import nn


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(8000, 256)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(256, 8, batch_first=True) for _ in range(12)
        )

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        hidden = self.embed(tokens)
        for layer in self.layers:
            hidden = layer(hidden)
        return hidden


def build() -> tuple[nn.Module, torch.Tensor]:
    return Encoder(), torch.randint(8000, (2, 64))
