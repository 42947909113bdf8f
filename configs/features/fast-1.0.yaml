story: {kind: story, prior: 1}
alignment: {kind: alignment, prior: 1}
length: {kind: length, prior: 1}
