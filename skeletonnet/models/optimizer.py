"""Muon for convolutions, with which these networks learn in far fewer steps than with Adam."""

import keras
from keras import KerasTensor, ops

_NARROW = 16  # Kernels with fewer channels read the image or write the output, where Adam does better.


@keras.saving.register_keras_serializable("skeletonnet")
class KernelMuon(keras.optimizers.Adam):
    """Adam, except that a kernel moves along its orthogonalised Nesterov momentum (Jordan et al. 2024).

    `keras.optimizers.Muon` does so only for 2D variables, which leaves out every convolution. Steps are scaled to
    the size of Adam's, so the arguments keep their meaning.
    """

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        momenta = [index for index, slot in enumerate(self.variables) if slot.name.endswith("momentum")]
        # A backend hands `update_step` the variable, its value, or that value's copy on one device.
        self.slot_of = {
            id(form): slot
            for variable, slot in zip(variables, momenta, strict=True)
            for form in (variable, variable.value, *getattr(variable.value, "values", ()))
        }

    def update_step(self, gradient: KerasTensor, variable: keras.Variable, learning_rate: KerasTensor) -> None:
        if len(variable.shape) < 2 or min(variable.shape[-2:]) < _NARROW:
            super().update_step(gradient, variable, learning_rate)
            return
        slot = self.variables[self.slot_of[id(variable)]]
        momentum = self.beta_1 * slot + gradient
        self.assign(slot, momentum)
        matrix = ops.reshape(gradient + self.beta_1 * momentum, (-1, variable.shape[-1]))
        size = learning_rate * 0.2 * max(matrix.shape) ** 0.5
        self.assign_sub(variable, size * ops.reshape(orthogonalize(matrix), variable.shape))


def orthogonalize(matrix: KerasTensor) -> KerasTensor:
    """The matrix with its singular values brought near 1, by five Newton-Schulz steps."""
    if matrix.shape[0] < matrix.shape[1]:
        return ops.transpose(orthogonalize(ops.transpose(matrix)))
    matrix = matrix / (ops.sqrt(ops.sum(ops.square(matrix))) + 1e-12)
    for _ in range(5):
        gram = ops.transpose(matrix) @ matrix
        matrix = matrix @ (3.4445 * ops.eye(gram.shape[0]) - 4.775 * gram + 2.0315 * gram @ gram)
    return matrix
