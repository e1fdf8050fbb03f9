# Settings of drover-agent.service, read at its start. `drover agent --help` lists the keys.

home: /var/lib/drover-agent/state

# Only the first start uses these two. Builds can read the token, so delete it afterwards.
master: http://127.0.0.1:7380
token-file: /etc/drover/join.token

#labels: [linux]
#executors: 2
