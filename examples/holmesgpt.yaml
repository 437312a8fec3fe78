# HolmesGPT's command line as the investigator. `holmes` and `kubectl` have to be on the PATH.
#   alertbed run --investigator examples/holmesgpt.yaml --model openai/gpt-4.1
name: holmesgpt
type: custom

commands:
  # It draws its answer for a terminal, so that goes to standard error and its JSON is the answer.
  runPrompt: |
    model="{{ .Model }}"
    holmes ask "{{ .Prompt }}" ${model:+--model "$model"} \
      --no-interactive --no-echo --bash-always-deny --json-output-file answer.json >&2 &&
    cat answer.json

env:
  # Fresh settings in the empty working folder. Those in ~/.holmes may enable toolsets that read your real systems.
  HOLMES_CONFIGPATH_DIR: .holmes
