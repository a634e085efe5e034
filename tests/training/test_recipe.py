import pytest

from skeletonnet.training.progress import Progress
from skeletonnet.training.recipe import Recipe, load_recipe, recipe_names


@pytest.mark.parametrize("name", recipe_names())
def test_shipped_recipes_survive_a_round_trip(name):
    recipe = load_recipe(name)
    assert recipe != Recipe()
    assert load_recipe(recipe) == recipe


def test_overrides_merge_into_a_file(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text("epochs = 7\n[augment]\nflip = 0.5\nscales = [1, 2]\n")
    recipe = load_recipe(path, batch_size=2, augment={"turn": 1})
    assert (recipe.epochs, recipe.batch_size) == (7, 2)
    assert (recipe.augment.flip, recipe.augment.turn, recipe.augment.scales) == (0.5, 1, (1, 2))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"epoch": 3}, "epoch: Unexpected"),
        ({"epochs": 0}, "epochs: .* greater than 0"),
        ({"learning_rate": float("nan")}, "learning_rate"),
        ({"schedule": "linear"}, "schedule: .*'cosine'"),
        ({"augment": {"rotate": 45}}, "rotate is a probability"),
        ({"augment": {"rotation": 1}}, "augment.rotation"),
    ],
)
def test_bad_fields_are_named(fields, message):
    with pytest.raises(ValueError, match=message):
        load_recipe(**fields)


def test_an_unknown_recipe_lists_the_known_ones():
    with pytest.raises(FileNotFoundError, match="finetune"):
        load_recipe("nothing")


@pytest.mark.parametrize(
    ("fields", "progress", "factor"),
    [
        ({"schedule": "constant", "warmup_steps": 9}, Progress(steps=4), 0.5),
        ({"schedule": "cosine", "warmup_steps": 999, "max_steps": 8, "final_rate": 0}, Progress(steps=4), 0.5),
        ({"schedule": "steps", "decay_steps": [10, 20]}, Progress(steps=9), 1),
        ({"schedule": "steps", "decay_steps": [10, 20]}, Progress(steps=10), 0.1),
        ({"schedule": "cosine", "epochs": 10, "final_rate": 0.2}, Progress(epoch=5), 0.6),
        ({"schedule": "cosine", "epochs": 10, "final_rate": 0, "minutes": 3}, Progress(epoch=1, seconds=120), 0.25),
    ],
)
def test_schedules(fields, progress, factor):
    assert progress.rate_factor(load_recipe(**fields), 0) == pytest.approx(factor)


def test_a_plateau_lowers_the_rate_until_patience_runs_out():
    recipe, progress, factors = load_recipe(monitor="val_loss", plateau_epochs=2, patience=5), Progress(), []
    for loss in (3, 2, 2.5, 2.5, 2.5, 2.5, 2.5):
        assert not progress.is_over(recipe)
        progress.epoch += 1
        progress.judge(recipe, loss, score=loss, threshold=loss / 10)
        progress.history.append({"score": loss})
        factors.append(progress.rate_factor(recipe, 0))
    assert progress.is_over(recipe)
    assert factors == pytest.approx([1, 1, 1, 0.1, 0.1, 0.01, 0.01])
    assert (progress.best_epoch, progress.threshold) == (2, 0.2)
