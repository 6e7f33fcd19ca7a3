"""The optimisation loop that all three networks share."""

import logging
import time
from collections.abc import Callable

import torch
from torch import Tensor, nn

log = logging.getLogger("train")


def fit(network: nn.Module, loss: Callable[[float], Tensor], steps: int, rate: float, decay: float = 0.02) -> None:
    """Minimises loss, which draws its own batch and is told the share of the steps done."""
    weights = [p for p in network.parameters() if p.ndim > 1]
    others = [p for p in network.parameters() if p.ndim <= 1]
    groups = [{"params": weights, "weight_decay": decay}, {"params": others, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, rate, (0.9, 0.98), fused=True)
    network.train()
    started, recent = time.monotonic(), []
    for step in range(steps):
        done = step / steps
        for group in optimiser.param_groups:
            group["lr"] = rate * min((step + 1) / (0.03 * steps), 1, (1 - done) / 0.7)
        value = loss(done)
        optimiser.zero_grad()
        torch.autograd.backward(value)
        nn.utils.clip_grad_norm_(network.parameters(), 2)
        optimiser.step()
        recent.append(value.detach())
        if len(recent) >= steps / 5:
            mean = torch.stack(recent).mean().item()
            log.info(
                "%s: step %d, loss %.4f, %.0f s", type(network).__name__, step + 1, mean, time.monotonic() - started
            )
            recent.clear()
    network.eval()


def fast(like: Tensor) -> torch.autocast:
    """Runs a network in 16 bits on a GPU."""
    return torch.autocast(like.device.type, torch.bfloat16, enabled=like.is_cuda)
