"""The LightningModules, their DataModules, and cross-validation."""
