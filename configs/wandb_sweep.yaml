# wandb sweep configs/wandb_sweep.yaml, then run the agent that it names.
program: train.py
method: bayes
metric:
  name: cv/auc  # on held-out folds
  goal: maximize
parameters:
  ranker.epochs:
    values: [5, 10, 15, 20, 25]
  ranker.learning_rate:
    distribution: log_uniform_values
    min: 0.01
    max: 0.2
  ranker.shrinkage:
    distribution: log_uniform_values
    min: 3
    max: 1000
command:
  - ${env}
  - ${interpreter}
  - ${program}
  - logger=wandb
  - ${args_no_hyphens}
