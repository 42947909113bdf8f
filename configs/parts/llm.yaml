dry_run: false  # print the LLM's expected calls and tokens, and stop
judge:  # the LLM, for votes and cards alike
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
cards:  # for a checkpoint or design that reads them
  file: null  # a file of cards, or [one,two]; no LLM is then called, and a missing card is an error
  write_missing: false  # with a file: have the LLM write the cards that it lacks
  fallback: false  # go on without the card of a story that the LLM refuses
  part_size: 10000  # characters; a longer story is read in parts
