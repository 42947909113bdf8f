"""Teaching an encoder what cards say: a low-rank adapter on its top layers, and heads on top of that."""
