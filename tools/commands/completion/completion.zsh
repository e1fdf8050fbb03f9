#compdef drover
# Completes drover's commands in zsh. In ~/.zshrc, after compinit: source <(drover completion zsh)

# drover answers with whole words, which compadd quotes. Nothing of them is evaluated.
_drover() {
  local program=${${(Q)words[1]}/#\~/$HOME}
  local typed="${(j: :)words[1,CURRENT-1]} $QIPREFIX$PREFIX"
  local -a matches
  matches=(${(f)"$($program completion zsh --line $typed 2>/dev/null </dev/null)"})
  if (($#matches == 0)); then
    _files
    return
  fi
  compadd -S '' -- ${(M)matches:#*/}
  compadd -- ${matches:#*/}
  return 0
}

# As a file in $fpath, all this is the body of _drover.
if [[ $funcstack[1] == _drover ]]; then
  _drover "$@"
else
  compdef _drover drover
fi
