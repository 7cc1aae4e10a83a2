"""GWE's convolutional autoencoder, which turns a 60×60 glyph into 512 features.

Five unpadded convolutions with ReLU6 go down to one pixel. The decoder mirrors them with the same
kernels and its own biases. One depth is trained at a time, with the lower kernels frozen, on the
summed squared error of the pixels plus a weighted L1 norm of that depth's activations.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from ner_plugins.vectors.settings import Settings
from ner_plugins.vectors.workers import progress


class Layer(NamedTuple):
    channels: int
    kernel: int
    stride: int
    sparsity: float


LAYERS = (
    Layer(16, 5, 1, 0.002),
    Layer(64, 4, 2, 0.001),
    Layer(64, 5, 2, 0.01),
    Layer(128, 4, 2, 0.1),
    Layer(512, 5, 1, 0.1),
)
_BATCH = 20
_RATE = 0.001
_OPTIMIZERS = {"adam": torch.optim.Adam, "adagrad": torch.optim.Adagrad}
_BRIGHTEST = 255


class GlyphAutoencoder(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.kernels = torch.nn.ParameterList()
        self.encoder_biases = torch.nn.ParameterList()
        self.decoder_biases = torch.nn.ParameterList()
        below = 1
        for layer in LAYERS:
            kernel = torch.empty(layer.channels, below, layer.kernel, layer.kernel)
            kernel = torch.nn.init.xavier_uniform_(kernel).to(memory_format=torch.channels_last)
            self.kernels.append(torch.nn.Parameter(kernel))
            self.encoder_biases.append(torch.nn.Parameter(torch.zeros(layer.channels)))
            self.decoder_biases.append(torch.nn.Parameter(torch.zeros(below)))
            below = layer.channels

    def encode(self, maps: torch.Tensor, depth: int = len(LAYERS)) -> torch.Tensor:
        for level in range(depth):
            weights = self.kernels[level], self.encoder_biases[level]
            maps = functional.relu6(functional.conv2d(maps, *weights, LAYERS[level].stride))
        return maps

    def decode(self, maps: torch.Tensor, depth: int = len(LAYERS)) -> torch.Tensor:
        for level in reversed(range(depth)):
            weights = self.kernels[level], self.decoder_biases[level]
            maps = functional.conv_transpose2d(maps, *weights, LAYERS[level].stride)
            maps = functional.relu6(maps)
        return maps

    def loss(self, images: torch.Tensor, depth: int) -> torch.Tensor:
        codes = self.encode(images, depth)
        error = (self.decode(codes, depth) - images).square().sum()
        return (error + LAYERS[depth - 1].sparsity * codes.sum()) / len(images)

    def open_depth(self, depth: int) -> list[torch.nn.Parameter]:
        """Freeze all but this depth's kernel and biases, and return those."""
        self.requires_grad_(False)
        groups = self.kernels, self.encoder_biases, self.decoder_biases
        return [group[depth - 1].requires_grad_() for group in groups]

    @torch.no_grad()
    def features(self, bitmaps: np.ndarray) -> np.ndarray:
        batches = torch.from_numpy(bitmaps).split(_BATCH)
        return torch.cat([self.encode(_images(batch)) for batch in batches]).flatten(1).numpy()

    @torch.no_grad()
    def reconstructions(self, bitmaps: np.ndarray) -> np.ndarray:
        images = self.decode(self.encode(_images(torch.from_numpy(bitmaps))))
        return (images[:, 0].clamp(max=1) * _BRIGHTEST).byte().numpy()


def _images(bitmaps: torch.Tensor) -> torch.Tensor:
    return bitmaps[:, None] / _BRIGHTEST


def train_autoencoder(bitmaps: np.ndarray, settings: Settings) -> GlyphAutoencoder:
    torch.set_num_threads(settings.threads)
    torch.manual_seed(settings.seed)
    epochs = settings.glyph_epochs
    model, glyphs = GlyphAutoencoder(), torch.from_numpy(bitmaps)
    with progress("autoencoder", len(LAYERS) * epochs * len(glyphs), "glyphs") as bar:
        for depth in range(1, len(LAYERS) + 1):
            optimizer = _OPTIMIZERS[settings.glyph_optimizer](model.open_depth(depth), _RATE)
            for _ in range(epochs):
                for batch in torch.randperm(len(glyphs)).split(_BATCH):
                    optimizer.zero_grad()
                    model.loss(_images(glyphs[batch]), depth).backward()
                    optimizer.step()
                    bar.update(len(batch))
    return model
