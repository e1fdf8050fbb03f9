# Completes drover's commands in bash. In ~/.bashrc: source <(drover completion bash)

# drover answers with what may follow the cursor, already quoted. Nothing of it is evaluated.
_drover() {
  local program=${1/#\~/$HOME} word=$2 rest
  COMPREPLY=()
  while IFS= read -r rest; do
    COMPREPLY+=("$word$rest")
  done < <("$program" completion bash --line "${COMP_LINE:0:COMP_POINT}" 2>/dev/null </dev/null)
  if [[ ${COMPREPLY[0]-} == */ ]]; then
    compopt -o nospace
  fi
}

complete -o default -F _drover drover
