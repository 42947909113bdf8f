dry_run: false  # print the judge's expected calls and tokens, and stop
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
judge:
  backend: openai  # any OpenAI-compatible server; transformers runs the model in this process; batch exchanges files
  model: gpt-4.1-mini
  base_url: null
  api_key_env: OPENAI_API_KEY  # the name of the variable that holds the key
  revision: null
  mode: votes  # or graded, logprobs, aspects
  prompt: cicl26  # or naive, or a file of your own instructions
  prompt_text: null  # such instructions, without a file
  max_calls: null  # a hard stop
  concurrency: 8
  retries: 5
  timeout: 60.0
  backoff: 0.5
  max_tokens: 256
  offline: false  # use stored votes only
  batch_dir: null  # the folder for requests*.jsonl and results*.jsonl
  omit: []  # parameters to leave out of requests, such as [temperature,seed]
