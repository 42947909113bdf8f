theme: {kind: component, component: theme, pooled: false, masked: false, centred: false, prior: 1}
plot: {kind: component, component: plot, pooled: false, masked: false, centred: false, prior: 1}
emotion: {kind: component, component: emotion, pooled: false, masked: false, centred: false, prior: 1}
outcome: {kind: component, component: outcome, pooled: false, masked: false, centred: false, prior: 1}
