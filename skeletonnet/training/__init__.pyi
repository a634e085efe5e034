from .recipe import Recipe as Recipe
from .recipe import load_recipe as load_recipe
from .run import Run as Run
from .trainer import train as train
