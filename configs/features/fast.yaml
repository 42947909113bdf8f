story: {kind: story, prior: 1}
alignment: {kind: alignment, prior: 1}
length: {kind: length, prior: 1}
motifs_head: {kind: head, part: motifs, prior: 1}
# These serve `aspect=`.
theme_head: {kind: head, part: theme, centred: false, prior: 0}
course_head: {kind: head, part: course, prior: 0}
outcome_head: {kind: head, part: outcome, centred: false, prior: 0}
ending_head: {kind: head, part: ending, centred: false, prior: 0}
