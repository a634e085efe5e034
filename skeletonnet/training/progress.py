"""Where a run stands, and what follows from that: its learning rate, its best model and its end."""

import math
from dataclasses import dataclass, field

from skeletonnet.training.recipe import Recipe


@dataclass
class Progress:
    """All that a run must remember besides its variables."""

    epoch: int = 0
    steps: int = 0
    seconds: float = 0.0
    best_epoch: int | None = None  # 0 is the model that fine-tuning started from
    best_merit: float = -math.inf
    best_score: float | None = None
    threshold: float | None = None
    decays: int = 0
    decayed_at: int = 0
    history: list[dict[str, float]] = field(default_factory=list)

    def rate_factor(self, recipe: Recipe, within_epoch: float) -> float:
        """What the schedule multiplies the learning rate by for the next step."""
        warmup = min(1.0, (self.steps + 1) / (recipe.warmup_steps + 1))
        if recipe.schedule == "cosine":
            spent = min(1.0, self.spent(recipe, within_epoch))
            warmup = max(warmup, min(1.0, 10 * spent))  # a shortened run would otherwise end before it is warm
            wave = (1 + math.cos(math.pi * spent)) / 2
            return warmup * (recipe.final_rate + (1 - recipe.final_rate) * wave)
        passed = sum(self.steps >= step for step in recipe.decay_steps)
        return warmup * recipe.decay ** (passed if recipe.schedule == "steps" else self.decays)

    def spent(self, recipe: Recipe, within_epoch: float = 0.0) -> float:
        """The share of the run that is over, by whichever limit is nearest."""
        return max(
            (self.epoch + within_epoch) / recipe.epochs,
            self.steps / (recipe.max_steps or math.inf),
            self.seconds / 60 / (recipe.minutes or math.inf),
        )

    def judge(self, recipe: Recipe, val_loss: float, score: float, threshold: float) -> None:
        """Take in a validation of the current model."""
        merit = score if recipe.monitor == "score" else -val_loss
        if merit > self.best_merit:
            self.best_epoch, self.best_merit, self.best_score, self.threshold = self.epoch, merit, score, threshold
        elif recipe.schedule == "plateau" and min(self._idle, self.epoch - self.decayed_at) >= recipe.plateau_epochs:
            self.decays, self.decayed_at = self.decays + 1, self.epoch

    def is_over(self, recipe: Recipe) -> bool:
        """Whether a limit is reached, or the last validation used up the patience."""
        validated = bool(self.history) and "score" in self.history[-1]
        return self.spent(recipe) >= 1 or (validated and self._idle >= (recipe.patience or math.inf))

    @property
    def _idle(self) -> int:
        return self.epoch - (self.best_epoch or 0)
