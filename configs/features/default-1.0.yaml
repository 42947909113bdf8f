theme: {kind: component, component: theme, prior: 0}
plot: {kind: component, component: plot, prior: 0}
emotion: {kind: component, component: emotion, prior: 0}
outcome: {kind: component, component: outcome, prior: 0}
cross_encoder: {kind: cross_encoder, prior: 0}
story: {kind: story, prior: 1}
alignment: {kind: alignment, prior: 1}
sentences: {kind: sentences, pooled: true, encoder: {name: intfloat/e5-small-v2}, prior: 1}  # a second opinion
length: {kind: length, prior: 1}
