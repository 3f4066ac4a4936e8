"""A causal Whisper encoder learns to give what a teacher gives with the whole utterance in view.

That teaches it to stream, and keeps it from forgetting in a few hours what it knew from many.
"""

import torch
from torch import Tensor, nn

from kasr_cli.models.config import WHISPER_STRIDE, PretrainedConfig
from kasr_cli.models.layers import valid_frames
from kasr_cli.models.whisper import WhisperEncoder, pool
from kasr_cli.training.pretrained import load_whisper, read_size

_MIN_VARIANCE = 0.1


class Distillation:
    def __init__(self, teacher: str, student: WhisperEncoder) -> None:
        width, layers, bins = read_size(teacher)
        config = PretrainedConfig(width=width, layers=layers, causal=True)
        device, self._student = student.conv1.weight.device, student
        self._teacher = WhisperEncoder(config, bins=bins).eval()
        load_whisper(self._teacher, teacher)
        self._teacher.to(device)
        self.projection = nn.Linear(student.width, width, device=device)
        """It learns too. At first the student is its own teacher's equal, so it changes nothing."""
        nn.init.eye_(self.projection.weight)
        nn.init.zeros_(self.projection.bias)

    @torch.no_grad()
    def _targets(self, fbank: Tensor, lengths: Tensor, position: Tensor) -> Tensor:
        teacher = self._teacher
        state = teacher.initial_state(len(fbank))._replace(position=position)
        x, state = teacher.embed(teacher.log_mel(fbank), lengths, state)
        return pool(teacher.layer_norm(teacher(x, lengths, state)[0]), self._student.joined)

    def loss(self, output: Tensor, fbank: Tensor, lengths: Tensor, position: Tensor) -> Tensor:
        """The squared error, summed over output frames. The teacher's fbank has no masks.

        Each channel counts in units of its variance over the utterance, since a few are very large.
        """
        student = self._student
        targets = self._targets(fbank, lengths, position).float()
        found = self.projection(pool(output, student.joined // student.strides[-1]))
        frames = lengths // (WHISPER_STRIDE * student.joined)
        valid, counts = valid_frames(frames, targets.shape[1])[..., None], frames[:, None, None]
        mean = (targets * valid).sum(dim=1, keepdim=True) / counts
        variance = ((targets - mean).square() * valid).sum(dim=1, keepdim=True) / counts
        errors = (found - targets).square() * valid / (variance + _MIN_VARIANCE)
        return errors.mean(dim=2).sum()
