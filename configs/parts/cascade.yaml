cascade:
  enabled: false  # ask an LLM judge
  below: null  # ask only when the ranker's confidence is under this, from 0.5 to 1
  votes: 3  # in each order
  temperature: 0.3
  extra_votes: 3  # when the two orders cancel
  extra_temperature: 0.4
  early_stop: true  # stop once the remaining votes cannot change the verdict
  fallback: false  # leave a triple without enough votes to the ranker
  orders: 2  # that a graded judge is shown; 1 halves the calls
