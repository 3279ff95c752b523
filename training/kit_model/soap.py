"""SOAP (Vyas and others, 2024): Adam in the eigenbases of each weight matrix's gradients.

A step keeps all its state on the device and has no branches, so a CUDA graph can replay it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

MOMENTUM, MEMORY, BASIS_MEMORY = 0.95, 0.99, 0.995
LONGEST_GRADIENT = 1.5  # against the usual length
LONGEST_SIDE = 1024  # that is given a basis


class _Moments(nn.Module):
    """Of one parameter: a vector, a matrix, or a stack of matrices."""

    first: Tensor
    second: Tensor
    totals: Tensor  # of the weights in each moment, which start from nothing

    def __init__(self, parameter: Tensor, longest: int) -> None:
        super().__init__()
        self.register_buffer("first", torch.zeros_like(parameter))
        self.register_buffer("second", torch.zeros_like(parameter))
        self.register_buffer("totals", parameter.new_zeros(2))
        self.sides = [s for s in (-2, -1) if parameter.dim() > 1 and parameter.shape[s] <= longest]
        for side in self.sides:
            eye = torch.eye(parameter.shape[side]).to(parameter).repeat(*parameter.shape[:-2], 1, 1)
            self.register_buffer(f"basis{side}", eye)
            self.register_buffer(f"covariance{side}", torch.zeros_like(eye))

    def _turned(self, x: Tensor, back: bool = False) -> Tensor:
        for side in self.sides:
            basis = self.get_buffer(f"basis{side}")
            basis = basis.mT if back else basis
            x = x @ basis if side == -1 else basis.mT @ x
        return x

    def direction(self, gradient: Tensor) -> Tensor:
        for side in self.sides:
            product = gradient.mT @ gradient if side == -1 else gradient @ gradient.mT
            self.get_buffer(f"covariance{side}").lerp_(product, 1 - BASIS_MEMORY)
        turned = self._turned(gradient)
        for total, memory in zip(self.totals, (MOMENTUM, MEMORY), strict=True):
            total.mul_(memory).add_(1 - memory)
        self.first.lerp_(turned, 1 - MOMENTUM)
        self.second.mul_(MEMORY).addcmul_(turned, turned, value=1 - MEMORY)
        unbiased = self.totals[1].sqrt() / self.totals[0]
        # A change of basis carries the second moment only roughly, so the ratio needs a bound.
        ratio = (self.first / self.second.sqrt().add_(1e-12)).mul_(unbiased).clamp_(-1, 1)
        return self._turned(ratio, back=True)

    def refresh(self) -> None:
        """One step of subspace iteration. Both moments are carried into the new bases."""
        for side in self.sides:
            basis, covariance = (self.get_buffer(f"{n}{side}") for n in ("basis", "covariance"))
            old, scale = basis.double(), covariance.abs().amax((-2, -1), keepdim=True) + 1e-30
            moved = (covariance / scale).double() @ old + 1e-9 * old
            order = (old * moved).sum(-2, keepdim=True).argsort(dim=-1, descending=True)
            new = torch.linalg.qr(moved.take_along_dim(order, -1))[0]
            change = (old.mT @ new).float()
            for moment, by in ((self.first, change), (self.second, change.square())):
                moment.copy_(moment @ by if side == -1 else by.mT @ moment)
            basis.copy_(new)


class Soap(nn.Module):
    rate: Tensor
    usual_norm: Tensor  # of the gradient; 0 before the first step

    def __init__(
        self, parameters: Iterable[Tensor], decay: float, longest: int = LONGEST_SIDE
    ) -> None:
        super().__init__()
        self.trained, self.decay = list(parameters), decay
        self.register_buffer("rate", self.trained[0].new_zeros(()))
        self.register_buffer("usual_norm", self.trained[0].new_zeros(()))
        self._moments = [_Moments(parameter.detach(), longest) for parameter in self.trained]
        self.moments = nn.ModuleList(self._moments)

    @torch.no_grad()
    def step(self, gradients: Sequence[Tensor | None]) -> None:
        """A gradient that is much longer than usual is cut down: one wild shape would otherwise
        fill the moments for hundreds of steps."""
        norm = torch.stack([each.norm() for each in gradients if each is not None]).norm()
        usual = torch.where(self.usual_norm > 0, self.usual_norm, norm)
        allowed = norm.minimum(LONGEST_GRADIENT * usual)
        self.usual_norm.copy_(usual.lerp(allowed, 0.05))
        for parameter, gradient, own in zip(self.trained, gradients, self._moments, strict=True):
            if gradient is not None:
                direction = own.direction(gradient * (allowed / (norm + 1e-30)))
                if parameter.dim() > 1:
                    direction.add_(parameter, alpha=self.decay)
                parameter.addcmul_(direction, self.rate, value=-1)

    @torch.no_grad()
    def refresh(self) -> None:
        for own in self._moments:
            own.refresh()
