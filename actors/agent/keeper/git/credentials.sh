# How git and ssh get a step's credentials.

use_key() {
  agent=$(ssh-agent -s)
  eval "$agent" >/dev/null
  trap 'kill "$SSH_AGENT_PID"' EXIT
  printenv "$credentials" | tr -d '\r' | ssh-add -q - ||
    fail "The secret $credentials is not a private key without a passphrase."
}

# Only the URL's own server is given the password, and no helper of the agent's may store it.
use_password() {
  server=$(printf '%s\n' "$url" | sed -nE 's|^(https?://)([^/]*@)?([^/]+).*|\1\3|p')
  [ -n "$server" ] || fail "The secret $credentials is no private key, so it needs an HTTP URL."
  user=$(printf '%s\n' "$url" | sed -nE 's|%|\\x|g; s|^https?://([^/:]*)(:[^/]*)?@.*|\1|p')
  configure credential.helper ""
  configure "credential.$server.username" "$(env printf %b "${user:-git}")"
  configure "credential.$server.helper" "!answer() {
    secret=\$$credentials
    case \$secret in *:*) printf 'username=%s\n' \"\${secret%%:*}\" ;; esac
    printf 'password=%s\n' \"\${secret#*:}\"
  }; answer"
}
