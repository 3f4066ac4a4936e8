"""A G2P network: an encoder of letters, and a decoder of phones or a tagger of junctures."""

from collections import OrderedDict
from typing import Any, cast

import torch
from torch import Tensor, nn

from kasr_cli.g2p.consonants import Juncture
from kasr_cli.g2p.description import NetworkConfig, Symbols
from kasr_cli.g2p.kinds import Target
from kasr_cli.g2p_training.layers import (
    ConvDecoderLayer,
    ConvEncoderLayer,
    LstmDecoderLayer,
    LstmEncoderLayer,
    State,
    TransformerDecoderLayer,
    TransformerEncoderLayer,
)
from kasr_cli.models.attention import sinusoids
from kasr_cli.models.layers import Dropout

_ENCODER_LAYERS = {
    "transformer": TransformerEncoderLayer,
    "lstm": LstmEncoderLayer,
    "conv": ConvEncoderLayer,
}
_DECODER_LAYERS = {
    "transformer": TransformerDecoderLayer,
    "lstm": LstmDecoderLayer,
    "conv": ConvDecoderLayer,
}


def _scorer(width: int, labels: int) -> nn.Sequential:
    return nn.Sequential(OrderedDict(norm=nn.LayerNorm(width), output=nn.Linear(width, labels)))


class _PhoneDecoder(nn.Module):
    def __init__(self, config: NetworkConfig, labels: int) -> None:
        super().__init__()
        self.width = config.width
        self.embedding, self.dropout = nn.Embedding(labels, config.width), Dropout(config.dropout)
        layer = _DECODER_LAYERS[config.type]
        self.layers = nn.ModuleList(layer(config) for _ in range(config.decoder_layers))

    def start(self, encoded: Tensor) -> State:
        return tuple(part for layer in self.layers for part in cast(Any, layer).start(encoded))

    def forward(
        self, decoder_inputs: Tensor, positions: Tensor, state: State
    ) -> tuple[Tensor, State]:
        x = self.embedding(decoder_inputs) + sinusoids(positions, self.width)
        x = self.dropout(x.to(state[0].dtype))
        share, after = len(state) // len(self.layers), []
        for number, layer in enumerate(self.layers):
            x, parts = layer(x, positions, state[number * share : (number + 1) * share])
            after += parts
        return x, tuple(after)


class G2pModel(nn.Module):
    def __init__(self, config: NetworkConfig, symbols: Symbols) -> None:
        super().__init__()
        self.config, self.symbols = config, symbols
        self.embedding = nn.Embedding(len(symbols.letters) + 1, config.width, padding_idx=0)
        self.dropout = Dropout(config.dropout)
        layers = (_ENCODER_LAYERS[config.type](config) for _ in range(config.encoder_layers))
        self.encoder = nn.Sequential(*layers, nn.LayerNorm(config.width))
        if symbols.target is Target.PHONES:
            self.labels = len(symbols.phones) + 1
            self.decoder: _PhoneDecoder | None = _PhoneDecoder(config, self.labels)
        else:
            # Each syllable has one juncture after it, so no decoder need find its place.
            self.labels, self.decoder = len(Juncture), None
        self.head = _scorer(config.width, self.labels)

    def encode(self, letters: Tensor) -> State:
        """`letters` is [words, letters, features]."""
        places, half = torch.arange(letters.shape[1], device=letters.device), self.config.width // 2
        # Stress and suffixes are counted from a word's end.
        where = torch.cat([sinusoids(places, half), sinusoids(places[-1] - places, half)], dim=1)
        x = self.embedding(letters).sum(dim=2) + where
        if torch.is_autocast_enabled(x.device.type):
            x = x.to(torch.get_autocast_dtype(x.device.type))
        encoded = self.encoder(self.dropout(x))
        return self.decoder.start(encoded) if self.decoder else (encoded,)

    def decode(
        self, decoder_inputs: Tensor, positions: Tensor, state: State
    ) -> tuple[Tensor, State]:
        """For decoder inputs, [rows, steps], at these positions: scores, [rows, steps, labels]."""
        if self.decoder:
            x, state = self.decoder(decoder_inputs, positions, state)
            return self.head(x).float(), state
        is_open = (
            decoder_inputs[..., None]
            // 2 ** torch.arange(self.labels, device=decoder_inputs.device)
            % 2
        )
        return self.head(state[0][:, positions]).float() - 1e4 * (1 - is_open), state

    def forward(self, letters: Tensor, decoder_inputs: Tensor) -> Tensor:
        positions = torch.arange(decoder_inputs.shape[1], device=decoder_inputs.device)
        return self.decode(decoder_inputs, positions, self.encode(letters))[0]
