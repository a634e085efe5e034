"""The steps of `skeletonnet predict`: find the inputs, plan the outputs, and run a job for each."""
