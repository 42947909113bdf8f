name: wandb
project: narsim
entity: null
stories: false  # also upload the training stories, in a table of cross-validated verdicts
