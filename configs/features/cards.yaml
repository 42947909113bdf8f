defaults: [default, _self_]

# Cards are read by the untuned encoder.
card: {kind: card, encoder: {adapter: null}, prior: 1}
card_alignment: {kind: card_alignment, encoder: {adapter: null}, prior: 1}
motifs: {kind: motifs, prior: 1}
card_theme: {kind: card, part: theme, centred: false, encoder: {adapter: null}, prior: 0.5}
card_course: {kind: card, part: course, encoder: {adapter: null}, prior: 0.5}
card_outcome: {kind: card, part: outcome, encoder: {adapter: null}, prior: 0}
ending: {kind: ending, prior: 0}
