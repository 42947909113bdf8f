story: {kind: story, prior: 1}
sentences: {kind: sentences, pooled: true, prior: 1}
length: {kind: length, prior: 1}
