# `prior` is the proportion that a weight starts at and is shrunk towards. Other keys are the feature's own.
theme: {kind: component, component: theme, prior: 0}
plot: {kind: component, component: plot, prior: 0}
emotion: {kind: component, component: emotion, prior: 0}
outcome: {kind: component, component: outcome, prior: 0}
cross_encoder: {kind: cross_encoder, prior: 0}
story: {kind: story, prior: 0.33}
alignment: {kind: alignment, prior: 1}
sentences: {kind: sentences, pooled: true, prior: 0}
length: {kind: length, prior: 1}
# These are left out if the encoder's adapter has no such head.
theme_head: {kind: head, part: theme, centred: false, prior: 0.33}
course_head: {kind: head, part: course, prior: 0.33}
outcome_head: {kind: head, part: outcome, centred: false, prior: 0.33}
ending_head: {kind: head, part: ending, centred: false, prior: 0}
motifs_head: {kind: head, part: motifs, prior: 1}
